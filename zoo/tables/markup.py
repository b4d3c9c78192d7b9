"""Remove what a content management system leaves in a body."""

import html
import re

# Known tags only, so that "a<b and c>d" or a title in angle brackets stays.
_BLOCKS = (
    "article|aside|blockquote|body|br|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr|html|"
    "li|main|nav|ol|p|pre|section|table|tbody|tfoot|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|audio|b|big|button|cite|code|del|em|embed|font|form|i|iframe|img|input|ins|label|link|mark|meta|"
    "o:p|object|param|picture|s|small|source|span|strike|strong|sub|sup|time|u|video|wbr"
)
_ATTRIBUTES = r"(?:\s*/?|\s[^<>=]*=[^<>]*)>"
_HIDDEN = re.compile(
    r"<!--.*?-->|<(script|style)\b[^<>]*>.*?</\1\s*>|<!doctype[^<>]*>|(?P<open><!--|<s(?:cript|tyle)\b).*", re.I | re.S
)
_TAG = re.compile(rf"</?(?:(?P<block>{_BLOCKS})|(?P<cell>t[dh])|{_INLINE}){_ATTRIBUTES}", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,31});", re.I)


def remove_markup(text: str) -> str:
    # An opening that never closes takes the rest in one match and keeps it, so the search stays linear.
    text = _HIDDEN.sub(lambda found: found[0] if found["open"] else "", text)
    text = _TAG.sub(lambda tag: "\n" if tag["block"] else " " if tag["cell"] else "", text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
