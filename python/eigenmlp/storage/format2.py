"""Files of format 2, which differ from today's in a tabular model's encoder and members."""

from typing import Any

from eigenmlp.storage.records import RecordDecoder, build_record


class Format2Decoder(RecordDecoder):
    def decode_object(self, node: dict[str, Any]) -> Any:
        match node:
            case {
                "class": "Encoder" | "NumberEncoding" | "CategoryEncoding",
                "fields": dict(fields),
            }:
                return self.decode_named(fields)
            case {"type": "record", "class": "TabularModel", "fields": dict(fields)}:
                return tabular_model(**self.decode_named(fields))
        return super().decode_object(node)


def tabular_model(encoder: dict[str, Any], members: list[Any], **others: Any) -> Any:
    from eigenmlp.storage.older_tables import converted  # slow to import, and an MLP does without

    new, weighed = converted(encoder, members)
    return build_record("TabularModel", encoder=new, members=weighed, **others)
