"""Defines the shape of the config, with its defaults."""

from datetime import timedelta
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from alertd.config import services, values
from alertd.config.selectors import JmesPath, parse_select
from alertd.config.values import ConfigPath, Duration, Name, OneOrMany, SecretValue

Security = Literal["starttls", "tls", "none"]
Names = Annotated[tuple[str, ...], OneOrMany]
Channels = Annotated[tuple[SecretValue, ...], OneOrMany]

LOCAL_SENDER = "alertd <alertd@localhost>"
FOLLOWER_KEYS = frozenset({"follows", "digest", "channels", "mail", "paused", "was"})


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class StorageSettings(Table):
    directory: ConfigPath = Field("data", validate_default=True)
    keep: Duration = timedelta(days=90)


class ServerSettings(Table):
    listen: values.Listen = "127.0.0.1:8750"
    public_url: values.PublicUrl | None = None
    own_sources: int = Field(200, ge=0)  # A reader may add this many sources on the site.

    @property
    def base_url(self) -> str:
        """Gives the address that links in mail lead to."""
        host, port = values.split_listen(self.listen)
        host = {"0.0.0.0": "127.0.0.1", "*": "127.0.0.1", "::": "::1"}.get(host, host)
        return self.public_url or (f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")


class Login(Table):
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
        """Gives the security and the port, where each implies the other."""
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
        scheme = self.url.partition("://")[0].lower() if "://" in self.url else ""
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
    headers: dict[values.HeaderName, values.HeaderValue] = {}
    public_only: bool = False  # Even the host in `url` must be public.

    @property
    def kind(self) -> str:
        return self.type if (kind := super().kind) == "feed" and self.type and self.type != "mailbox" else kind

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


class OwnSourceSettings(Table):
    """Describes a source that a reader has added. It has no key for a file, a secret or a header."""

    url: str
    type: Literal["feed", "page"] | None = None
    select: dict[str, str] = {}

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, url: str) -> str:
        parts = values.split_url(url)
        if parts.scheme not in ("http", "https") or "@" in parts.netloc:
            raise ValueError("expected an http:// or https:// address without a login")
        return url

    @model_validator(mode="after")
    def _is_a_source(self) -> Self:
        self.as_source("")
        return self

    def as_source(self, owner: str, was: str | None = None) -> SourceSettings:
        keys = self.model_dump(exclude_defaults=True) | {"users": [owner], "public_only": True}
        return SourceSettings.model_validate(keys).model_copy(update={"was": was})


class Paging(Table):
    param: str | None = None  # Without it, there is one page.
    first: int | str = 1
    by: Literal["page", "result"] = "page"
    next: JmesPath | None = None
    total: JmesPath | None = None
    size: int | None = Field(None, ge=1)
    most: int = Field(5, ge=1, le=100)
    until: Literal["known", "end"] = "known"

    @model_validator(mode="after")
    def _can_go_on(self) -> Self:
        if isinstance(self.first, str) and not self.next:
            raise ValueError("first must be a number, unless next says where the reply has the next page's cursor")
        return self


class ServiceSettings(SourceSettings):
    label: str = Field(min_length=1)
    terms: str = ""
    syntax: services.SyntaxName = "plain"
    query: services.Template = "{query}"
    params: dict[str, services.Template] = {}
    languages: dict[values.Language, dict[str, services.Template]] = {}
    key: SecretValue | None = None
    overlap: Duration = timedelta(days=1)
    paging: Paging = Field({}, validate_default=True)
    pace: Duration | None = None
    daily_limit: int | None = Field(None, ge=1)
    error: JmesPath | None = None
    incomplete: JmesPath | None = None
    warning: JmesPath | None = None
    hints: dict[str, str] = {}  # by HTTP status

    @property
    def kind(self) -> str:
        return "search"

    @property
    def signals(self) -> dict[str, str]:
        """Gives the expressions that read what a reply says about itself."""
        given = {"error": self.error, "incomplete": self.incomplete, "warning": self.warning}
        return {
            name: one for name, one in (given | {"total": self.paging.total, "next": self.paging.next}).items() if one
        }

    @property
    def has_credentials(self) -> bool:
        secrets = self.headers or self.key or self.token or self.password
        return bool(secrets) or services.holds_secret(self.url or "", self.params)

    def uses(self, placeholder: str) -> bool:
        templates = [self.url or "", *self.params.values(), *([] if placeholder == "query" else [self.query])]
        return any(f"{{{placeholder}}}" in template for template in templates)

    @model_validator(mode="after")
    def _takes_a_query(self) -> Self:
        address = urlsplit(services.check_placeholders(self.url or ""))
        if address.scheme not in ("http", "https") or "{" in address.netloc or not self.uses("query"):
            raise ValueError('url must be an address with {query} after the host, as in "https://HOST/rss?q={query}"')
        if "{query}" not in self.query:
            raise ValueError("query must hold {query}")
        if self.key and not self.uses("key"):
            raise ValueError("this service has no {key} in its url or params; send a key in `headers` instead")
        return self


@cache
def _shipped_service(name: str) -> ServiceSettings:
    return ServiceSettings.model_validate(services.shipped_tables()[name])


class MailVoteSettings(Remote):
    address: values.Address
    every: Duration = timedelta(minutes=5)

    @model_validator(mode="after")
    def _is_mailbox(self) -> Self:
        if self.kind != "mailbox":
            raise ValueError("url must name the imaps:// mailbox that receives the votes")
        return self


class LearningSettings(Table):
    embeddings: str | None = None


class NetworkSettings(Table):
    proxy: values.Proxy | None = None
    no_proxy: Names = ()


class ClusterSettings(Table):
    broker: SecretValue


class ListSettings(Table):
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


class TopicSettings(Table):
    query: Annotated[str, AfterValidator(lambda query: query if query.strip() else "")] = ""
    mode: Literal["learn", "exact"] = "learn"
    always: str | None = None
    sources: Names | None = None
    search: Annotated[Names, AfterValidator(lambda names: tuple(dict.fromkeys(names)))] = ()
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


class UserSettings(Table):
    email: values.Address
    timezone: values.Timezone = "UTC"
    language: values.Language = "en"
    digest: values.ScheduleText = "daily 08:00"
    channels: Channels = ()
    was: Name | None = None
    sources: dict[Name, OwnSourceSettings] = {}
    lists: dict[Name, ListSettings] = {}
    topics: dict[Name, TopicSettings] = {}


class Settings(Table):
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
    services: dict[Name, ServiceSettings] = {}
    users: dict[Name, UserSettings] = {}

    @field_validator("services", mode="before")
    @classmethod
    def _change_shipped_services(cls, tables: Any) -> Any:
        return {n: services.with_shipped_keys(n, one) for n, one in tables.items()} if type(tables) is dict else tables

    @model_validator(mode="after")
    def _include_own_sources(self) -> Self:
        """Lists readers' own sources as USER/NAME, which no other source can be named."""
        for owner, user in self.users.items():
            for name, own in user.sources.items():
                self.sources[f"{owner}/{name}"] = own.as_source(owner, user.was and f"{user.was}/{name}")
        return self

    @property
    def service_names(self) -> list[str]:
        shipped = [name for name, table in services.shipped_tables().items() if "url" in table]
        return list(dict.fromkeys([*shipped, *self.services]))

    def service(self, name: str) -> ServiceSettings:
        return self.services.get(name) or _shipped_service(name)

    def may_search(self, user: str, name: str) -> bool:
        """Tells whether a user may ask a service.

        One with credentials is open only to its `users`, or to the config's only user.
        """
        service = self.service(name)
        if service.users is None:
            return not service.has_credentials or len(self.users) == 1
        return service.users == values.EVERYONE or user in service.users
