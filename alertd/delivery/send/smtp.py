"""Delivers over SMTP, and puts each failure down to the server, the recipient or the message."""

import re
import smtplib
import ssl
from base64 import b64encode
from contextlib import suppress
from email.utils import parseaddr

from alertd.base.addresses import ascii_host
from alertd.base.errors import ConfigError
from alertd.base.logs import clean
from alertd.base.tls import verifying_context
from alertd.base.wording import shorten
from alertd.config.model import SmtpSettings
from alertd.delivery.digest.message import wire_address
from alertd.delivery.send.transport import Refusal
from alertd.store.outbox import Fault, Queued
from alertd.workspace.roster import User

COMMAND_SECONDS = 30.0
BODY_SECONDS = 120.0  # servers scan a message before they answer, and giving up early doubles it
_CLOSING = 421
_CONFIG_REFUSALS = re.compile(
    r"^53[045] |^5\d\d .*\b(relay|authenticat|sender |(daily|hourly) .*(limit|quota)|not verified)", re.IGNORECASE
)
# These come as final refusals of a recipient or a message, but are about the sender's account, and pass with time or
# a change of settings: Gmail's daily limit (5.4.5), and Microsoft's limits, blocks and SendAsDenied.
_SENDER_REFUSALS = re.compile(
    r"^5\d\d (5\.(4\.5|1\.(7|8|90)|2\.252|7\.(60|23[23]|705|708|750))\b"
    r"|.*(send(ing|er'?s?) (limit|quota|rate)|SubmissionQuota|SendAsDenied|OutboundSpam))",
    re.IGNORECASE,
)

Reply = tuple[int, bytes]


class Smtp:
    """Keeps one connection, opened when first needed and used for as many messages as the server allows."""

    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        self._connection: smtplib.SMTP | None = None
        self._secrets: list[str] = []
        self.where = f"{settings.host}:{settings.transport[1]}"

    def send(self, message: Queued, body: bytes, user: User) -> str:
        reused = self._connection is not None
        try:
            self._transact(self._connection or self.connect(), wire_address(user.email), body)
        except Refusal as refusal:
            self.close()
            # Many servers take only so many messages on one connection.
            if reused and refusal.fault == "server":
                return self.send(message, body, user)
            raise
        return f"{user.email} via {self.where}"

    def connect(self) -> smtplib.SMTP:
        try:
            self._connection = connection = self._open()
            connection.ehlo_or_helo_if_needed()
            if self._settings.transport[0] == "starttls":
                connection.starttls(context=verifying_context(self._settings.ca_file))
                connection.ehlo_or_helo_if_needed()
            if self._settings.username:
                self._log_in(connection, self._settings.username)
        except (OSError, UnicodeError, ConfigError) as error:
            raise Refusal("server", f"the SMTP server {self.where} {self._explain(error)}") from None
        return connection

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            with suppress(OSError):
                connection.putcmd("QUIT")  # its answer is not worth waiting for
            connection.close()

    def _open(self) -> smtplib.SMTP:
        host, (security, port) = ascii_host(self._settings.host), self._settings.transport
        if security == "tls":
            context = verifying_context(self._settings.ca_file)
            return smtplib.SMTP_SSL(host, port, timeout=COMMAND_SECONDS, context=context)
        return smtplib.SMTP(host, port, timeout=COMMAND_SECONDS)

    def _log_in(self, connection: smtplib.SMTP, username: str) -> None:
        """Logs in. `SMTP.login` has no XOAUTH2, and fails on a password that is not ASCII."""
        credential = self._settings.token or self._settings.password
        assert credential
        secret, offered = credential.reveal(), connection.esmtp_features.get("auth", "").upper().split()
        if self._settings.token:
            ways = {"XOAUTH2": [f"user={username}\1auth=Bearer {secret}\1\1", ""]}
        else:
            ways = {"PLAIN": [f"\0{username}\0{secret}"], "LOGIN": [username, secret]}
        way = next((way for way in ways if way in offered), None)
        if way is None:
            raise ConfigError(f"it offers no {' or '.join(ways)} login on this connection; check smtp.security")
        answers = [b64encode(answer.encode()).decode() for answer in ways[way]]
        self._secrets = [secret, *filter(None, answers)]
        code, text = connection.docmd("AUTH", way if way == "LOGIN" else f"{way} {answers.pop(0)}")
        while code == 334 and answers:
            code, text = connection.docmd(answers.pop(0))
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, text)

    def _transact(self, connection: smtplib.SMTP, recipient: str, body: bytes) -> None:
        sender = wire_address(parseaddr(self._settings.sender)[1])
        options = [] if (sender + recipient).isascii() else ["SMTPUTF8"]
        if options and not connection.has_extn("smtputf8"):
            raise Refusal("recipient", f"the SMTP server {self.where} takes only ASCII addresses")
        lost: Fault = "server"
        try:
            self._expect(connection.mail(sender, options), "server", f"the sender {sender}")
            self._expect(connection.rcpt(recipient), "recipient", recipient)
            self._expect(connection.docmd("DATA"), "content", "the message")
            lost = "later"
            connection.send(body.replace(b"\n.", b"\n..") + b".\r\n")
            lost = "unanswered"
            self._expect(_final_reply(connection), "content", "the message")
        except OSError as error:
            problem = "took the message and never answered" if lost == "unanswered" else self._explain(error)
            raise Refusal(lost, f"the SMTP server {self.where} {problem}") from None

    def _expect(self, reply: Reply, fault: Fault, subject: str) -> None:
        if 200 <= reply[0] < 400:
            return
        quoted, advice = self._quote(*reply), ""
        if reply[0] == _CLOSING:
            fault = "server"
        elif reply[0] < 500:
            fault = "server" if fault == "server" else "later"
        elif _SENDER_REFUSALS.search(quoted):
            fault, advice = "server", "; this is a limit or a permission of the sending account, not of the recipient"
        elif fault == "server" or _CONFIG_REFUSALS.search(quoted):
            # A server that will not relay may still take mail for its own domain.
            fault, advice = "server" if fault == "server" else "later", "; check [smtp] in the config"
        raise Refusal(fault, f"the SMTP server {self.where} refused {subject} ({quoted}){advice}")

    def _explain(self, error: Exception) -> str:
        match error:
            case smtplib.SMTPAuthenticationError():
                quoted = self._quote(error.smtp_code, error.smtp_error)
                return (
                    f"refused the login ({quoted}); check the username and password or token under [smtp] in the config"
                )
            case smtplib.SMTPResponseException():
                return f"refused the connection ({self._quote(error.smtp_code, error.smtp_error)})"
            case smtplib.SMTPNotSupportedError():
                return "offers no STARTTLS; check smtp.security and smtp.port"
            case ssl.SSLCertVerificationError():
                return f"has a certificate that is not trusted ({error.verify_message}); see smtp.ca_file"
            case ssl.SSLError():
                return f"does not speak TLS as expected ({error.reason}); check smtp.security and smtp.port"
            case ConfigError():
                return f"cannot be used: {error}"
        return f"cannot be reached: {getattr(error, 'strerror', None) or error}"

    def _quote(self, code: int, text: bytes | str) -> str:
        said = text if isinstance(text, str) else text.decode(errors="replace")
        for secret in filter(None, self._secrets):
            said = said.replace(secret, "***")
        return shorten(clean(f"{code} {said}"), 300)


def _final_reply(connection: smtplib.SMTP) -> Reply:
    socket = connection.sock
    assert socket
    socket.settimeout(BODY_SECONDS)
    reply = connection.getreply()
    socket.settimeout(COMMAND_SECONDS)
    return reply
