"""What a terminal sends, as the keys that the referee meant."""

import re
import unicodedata

SPACE, ENTER, ESCAPE, BACKSPACE = " ", "\n", "\x1b", "\x7f"
# An arrow key ends in a letter, which must not pass for the key that arms.
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)")
_MOST_AT_ONCE = 3


def keys_of(typed: str, is_text: bool) -> str:
    """Outside of text, Caps Lock and a Chinese input method change nothing, and a paste can only stop the robot."""
    typed = _SEQUENCE.sub("", typed).replace("\r", ENTER).replace("\b", BACKSPACE)
    if is_text:
        return typed
    typed = unicodedata.normalize("NFKC", typed).lower()
    return typed if len(typed) <= _MOST_AT_ONCE else SPACE * (SPACE in typed)
