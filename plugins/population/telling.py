"""Notices about a part, which a thousand runs would otherwise repeat."""

import attrs

from ...kernel import notice


@attrs.frozen(kw_only=True)
class Telling:
    _told: set[str] = attrs.field(factory=set, init=False, eq=False, repr=False)

    def tell_once(self, topic: str, text: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            notice(text)
