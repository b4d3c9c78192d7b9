"""What a server is started with."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from newszoo.serve.admission import QUEUE_REQUESTS

DEFAULT_STORE = Path("newszoo-store")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    local_only: bool = True
    state: Path | None = None
    store: Path | None = None
    train: bool = False
    token: str | None = None
    admin_token: str | None = None
    allow_hosts: list[str] = []
    allow_encoders: list[str] = []
    queue: int = Field(QUEUE_REQUESTS, ge=1)

    @property
    def lasting_store(self) -> Path | None:
        return self.store or (DEFAULT_STORE if self.train else None)
