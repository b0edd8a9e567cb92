"""Reads secrets each time that they are needed, so that rotated passwords and tokens take effect."""

import logging
import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from alertd.base.errors import ConfigError
from alertd.config.paths import resolve

log = logging.getLogger(__name__)

COMMAND_SECONDS = 30
_COMPLAINT_CHARS = 500


@dataclass(frozen=True, slots=True)
class Secret:
    kind: Literal["text", "env", "file", "command"]
    value: str = field(repr=False)
    folder: Path = Path()

    def reveal(self) -> str:
        match self.kind:
            case "text":
                return self.value
            case "env":
                if not os.environ.get(self.value):
                    raise ConfigError(f"the environment variable {self.value} is not set")
                return os.environ[self.value]
            case "file":
                return self._read_file()
            case "command":
                return self._run_command()

    def _read_file(self) -> str:
        path = resolve(self.folder, os.path.expandvars(self.value))
        try:
            return path.read_text(encoding="utf-8-sig").strip()
        except OSError as error:
            raise ConfigError(f"cannot read the secret in {path}: {error.strerror}") from None
        except UnicodeError:
            raise ConfigError(f"the secret in {path} is not UTF-8 text") from None

    def _run_command(self) -> str:
        # Arguments and output may hold secrets, so errors name the program alone.
        program = next((word for word in shlex.split(self.value) if "=" not in word), "")
        try:
            done = subprocess.run(
                self.value,
                shell=True,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            self._log_complaint(program, error.stdout or b"", error.stderr or b"")
            raise ConfigError(f"the secret's command ({program}) did not end in {COMMAND_SECONDS} s") from None
        lines = done.stdout.decode(errors="replace").strip().splitlines()
        if lines and not done.returncode:
            return lines[0]
        self._log_complaint(program, done.stdout, done.stderr)
        failure = f"ended with status {done.returncode}" if done.returncode else "printed nothing"
        raise ConfigError(f"the secret's command ({program}) {failure}")

    def _log_complaint(self, program: str, stdout: bytes, stderr: bytes) -> None:
        """Logs what the command wrote to standard error. It stays out of the error, which readers may see."""
        said = " ".join(stderr.decode(errors="replace").split())
        words = {*re.split(r"[\s=;|&'\"]+", self.value), *stdout.decode(errors="replace").split()} - {program}
        for word in sorted((word for word in words if len(word) > 4), key=len, reverse=True):
            said = said.replace(word, "***")
        if said:
            log.warning("the secret's command (%s) said: %s", program, said[-_COMPLAINT_CHARS:])
