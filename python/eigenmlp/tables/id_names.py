"""Names of columns whose values each stand for someone or something."""

import re

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|key)|nr"
    r"|(account|customer|firm|patient|person|product|sku|store|subject|user)"
    r"([ _.-]?(id|code|number|no\.?|nr))?)|.*[a-z](Id|ID)"
)


def is_named_as_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.strip()))
