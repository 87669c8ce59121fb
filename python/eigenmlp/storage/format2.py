"""Files of format 2, which differ from today's in a tabular model's target, encoder and members."""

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
            case {"type": "record", "class": "Amounts", "fields": dict(fields)}:
                return amounts(**self.decode_named(fields))
            case {"type": "record", "class": "TabularModel", "fields": dict(fields)}:
                return tabular_model(**self.decode_named(fields))
        return super().decode_object(node)


def amounts(link: str = "identity", **fields: Any) -> Any:
    loss = "poisson" if link == "exp" else "squared_error"
    return build_record("Amounts", parts=[build_record("Amount", **fields)], loss=loss)


def tabular_model(encoder: dict[str, Any], members: list[Any], **others: Any) -> Any:
    from eigenmlp.storage.older_tables import converted  # slow to import, and an MLP does without

    new, weighed = converted(encoder, members)
    return build_record("TabularModel", encoder=new, members=weighed, **others)
