"""The shape of the config, with its defaults."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from alertd.config import values
from alertd.config.selectors import parse_select
from alertd.config.values import ConfigPath, Duration, Name, OneOrMany, SecretValue

Security = Literal["starttls", "tls", "none"]
Names = Annotated[tuple[str, ...], OneOrMany]
Channels = Annotated[tuple[SecretValue, ...], OneOrMany]

LOCAL_SENDER = "alertd <alertd@localhost>"
FOLLOWER_KEYS = frozenset({"follows", "digest", "channels", "mail", "paused", "was"})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class StorageSettings(Section):
    directory: ConfigPath = Field("data", validate_default=True)
    keep: Duration = timedelta(days=90)


class ServerSettings(Section):
    listen: values.Listen = "127.0.0.1:8750"
    public_url: values.PublicUrl | None = None

    @property
    def base_url(self) -> str:
        """Where links in mail lead."""
        host, port = values.split_listen(self.listen)
        host = {"0.0.0.0": "127.0.0.1", "*": "127.0.0.1", "::": "::1"}.get(host, host)
        return self.public_url or (f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")


class Login(Section):
    username: str | None = None
    password: SecretValue | None = None
    token: SecretValue | None = None  # for XOAUTH2
    security: Security | None = None
    ca_file: ConfigPath | None = None  # trusted beside the system's authorities

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if self.password and self.token:
            raise ValueError("set either password or token, not both")
        return self


class SmtpSettings(Login):
    host: str = Field(min_length=1)
    port: int | None = Field(None, ge=1, le=65535)
    sender: values.Sender = LOCAL_SENDER

    @property
    def transport(self) -> tuple[Security, int]:
        """The security and the port, where each implies the other."""
        security = self.security or ("tls" if self.port == 465 else "starttls")
        return security, self.port or {"tls": 465, "starttls": 587, "none": 25}[security]

    @model_validator(mode="after")
    def _whole_login(self) -> Self:
        if bool(self.username) != bool(self.password or self.token):
            raise ValueError("username and password (or token) go together")
        return self


class Remote(Login):
    """Something that is read from an address."""

    url: str | None = None

    @property
    def kind(self) -> str:
        """Names the kind of source that reads it: "pushed", "mailbox", "feed", "page", "json" or "file"."""
        if self.url is None:
            return "pushed"
        scheme = urlsplit(self.url).scheme
        return "mailbox" if scheme in ("imap", "imaps") else "feed" if scheme in ("http", "https") else "file"

    @field_validator("url")
    @classmethod
    def _readable_url(cls, url: str) -> str:
        parts = values.split_url(url := url.strip())
        remote = parts.scheme in ("http", "https", "imap", "imaps")
        if not url or not url.isprintable() or (not parts.hostname if remote else parts.scheme not in ("", "file")):
            raise ValueError("expected an http://, https://, imap:// or imaps:// address, or a file's path")
        return url

    @model_validator(mode="after")
    def _mailbox_has_login(self) -> Self:
        if self.kind == "mailbox":
            parts = urlsplit(self.url or "")
            if not (self.username or parts.username):
                raise ValueError('a mailbox needs a user name, as in "imaps://name@host/INBOX"')
            if not (self.password or self.token or parts.password):
                raise ValueError("a mailbox needs a password or a token")
        return self


class DocumentSettings(Remote):
    """Says how an address is requested, and where the items are in its answer."""

    type: Literal["feed", "mailbox", "page", "json"] | None = None
    select: dict[str, str] = {}
    headers: dict[values.HeaderName, SecretValue] = {}
    public_only: bool = False  # Even the host in `url` must be public.

    @property
    def kind(self) -> str:
        return self.type or "feed" if (kind := super().kind) == "feed" else kind

    @field_validator("select", mode="plain")
    @classmethod
    def _usable_selectors(cls, value: Any, info: ValidationInfo) -> dict[str, str]:
        return parse_select(value, info.data["type"]) if "type" in info.data else {}

    @model_validator(mode="after")
    def _type_fits(self) -> Self:
        by_url = super().kind
        if self.type and (by_url == "pushed" or (self.type == "mailbox") != (by_url == "mailbox")):
            address = (
                "an imap:// or imaps:// url" if self.type == "mailbox" else "an http:// or https:// url, or a file"
            )
            raise ValueError(f'type = "{self.type}" needs {address}')
        if self.type in ("page", "json") and not self.select:
            raise ValueError(f'type = "{self.type}" needs select = {{ item = "..." }}, which says where the items are')
        if self.headers and by_url in ("pushed", "mailbox"):
            raise ValueError("headers are for addresses on the web")
        if self.public_only and by_url != "feed":
            raise ValueError("public_only needs an http:// or https:// url")
        return self


class SourceSettings(DocumentSettings):
    every: Duration = timedelta(hours=1)
    language: str | None = Field(default=None, pattern=r"^[A-Za-z]{2,4}([-_][A-Za-z0-9]+)*$")
    full_text: bool = False
    users: values.AudienceValue | None = None
    junk_folder: str | None = None
    idle: bool = True
    split: bool = True  # a newsletter becomes one item per story
    was: Name | None = None

    @model_validator(mode="after")
    def _junk_needs_mailbox(self) -> Self:
        if self.junk_folder and self.kind != "mailbox":
            raise ValueError("junk_folder is for mailboxes")
        return self


class MailVoteSettings(Remote):
    address: values.Address
    every: Duration = timedelta(minutes=5)

    @model_validator(mode="after")
    def _is_mailbox(self) -> Self:
        if self.kind != "mailbox":
            raise ValueError("url must name the imaps:// mailbox that receives the votes")
        return self


class LearningSettings(Section):
    embeddings: str | None = None


class NetworkSettings(Section):
    proxy: values.Proxy | None = None
    no_proxy: Names = ()


class ClusterSettings(Section):
    broker: SecretValue


class ListSettings(Section):
    names: Names | None = None
    file: ConfigPath | None = None
    column: str | None = Field(None, min_length=1)
    users: values.AudienceValue | None = None
    searchable: bool = False

    @model_validator(mode="before")
    @classmethod
    def _bare_names(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('expected names, as in ["Acme", "Globex"], or a file, as in { file = "names.csv" }')
        return {"names": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.names is None) == (self.file is None):
            raise ValueError("set either names or file")
        if self.column and not self.file:
            raise ValueError("column is for a list in a file")
        return self


class TopicSettings(Section):
    query: Annotated[str, AfterValidator(lambda query: query if query.strip() else "")] = ""
    mode: Literal["learn", "exact"] = "learn"
    always: str | None = None
    sources: Names | None = None
    group: str | None = None
    classifier: values.ClassifierSpec = "auto"
    paused: bool = False
    was: Name | None = None
    digest: values.ScheduleText | None = None
    language: values.Language | None = None
    channels: Channels | None = None
    mail: bool = True
    shared_with: values.AudienceValue | None = None
    follows: str | None = None

    @field_validator("follows")
    @classmethod
    def _names_a_topic(cls, path: str) -> str:
        parts = [part.strip() for part in path.split("/")]
        if len(parts) != 2 or not all(parts):
            raise ValueError('expected the owner and the topic, as in "ana/pumps"')
        return "/".join(parts)

    @model_validator(mode="after")
    def _follower_sets_no_rules(self) -> Self:
        if self.follows and (owners := sorted(self.model_fields_set - FOLLOWER_KEYS)):
            raise ValueError(f"{owners[0]} is set by the owner of {self.follows}, so it cannot stand beside follows")
        return self


class UserSettings(Section):
    email: values.Address
    timezone: values.Timezone = "UTC"
    language: values.Language = "en"
    digest: values.ScheduleText = "daily 08:00"
    channels: Channels = ()
    was: Name | None = None
    lists: dict[Name, ListSettings] = {}
    topics: dict[Name, TopicSettings] = {}


class Settings(Section):
    include: Names = ()
    templates: ConfigPath = Field("templates", validate_default=True)
    storage: StorageSettings = Field({}, validate_default=True)
    server: ServerSettings = Field({}, validate_default=True)
    smtp: SmtpSettings | None = None
    mail_votes: MailVoteSettings | None = None
    learning: LearningSettings = Field({}, validate_default=True)
    network: NetworkSettings = Field({}, validate_default=True)
    cluster: ClusterSettings | None = None
    sources: dict[Name, SourceSettings] = {}
    lists: dict[Name, ListSettings] = {}
    users: dict[Name, UserSettings] = {}
