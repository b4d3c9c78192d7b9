"""The matcher's inputs under the name that a sentiment graph gives them."""

from newszoo.classify.feeds import Feed


def as_text(feed: Feed) -> Feed:
    return {"text" if name == "body" else name: array for name, array in feed.items() if name != "title"}
