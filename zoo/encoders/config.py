"""The settings that choose an encoder."""

from pydantic import BaseModel, Field

from newszoo.config import EncoderName

CHINESE = "google-bert/bert-base-chinese"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class EncoderSettings(BaseModel):
    encoder: EncoderName = Field(None, description="A `transformers` encoder: a folder, or a hub `NAME[@REVISION]`.")
    layers: int | None = Field(None, ge=1, description="Keep only the encoder's first layers; unset, all.")
    max_tokens: int = Field(96, ge=8, le=8192, description="Tokens of a text that the encoder reads, from its start.")
