"""Files of format 1, which held an estimator's attributes, read as today's records."""

from typing import Any

from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import Network
from eigenmlp.engine.state import Curve, History, TrainState
from eigenmlp.storage.format2 import Format2Decoder, amounts, tabular_model
from eigenmlp.storage.records import Stored, build_record


class Format1Decoder(Format2Decoder):
    def decode_object(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "model", "class": str(name)}:
                parameters = self.decode_named(node["parameters"])
                attributes = self.decode_named(node["attributes"])
                migrate = _tabular_model if name.startswith("Tabular") else _mlp_model
                stored = Stored(name, parameters, migrate(attributes, parameters))
                if attributes:
                    raise ValueError(f"{min(attributes)!r} is no attribute of format 1")
                return stored
            case {"type": "record", "class": "Column", "fields": dict(fields)}:
                return _column(**self.decode_named(fields))
        return super().decode_object(node)


def _mlp_model(attributes: dict[str, Any], parameters: dict[str, Any]) -> MLPModel:
    """Takes out each attribute that it reads."""
    take = attributes.pop

    def curve(name: str) -> Curve | None:
        values = take(name, None)
        return None if values is None else Curve.of(values)

    activation, slope = parameters["activation"], parameters["negative_slope"]
    layers = Network(
        take("coefs_"), take("intercepts_"), activation, slope, take("out_activation_")
    )
    network = layers.converted()
    for count in ("n_features_in_", "n_layers_", "n_outputs_"):  # the weights' shapes say the same
        take(count)
    history = History(
        iterations=take("n_iter_"),
        rows_seen=take("t_"),
        loss=take("loss_"),
        losses=curve("loss_curve_"),
        best_loss=take("best_loss_", None),
        validation_scores=curve("validation_scores_"),
        validation_losses=curve("validation_loss_curve_"),
        best_validation_score=take("best_validation_score_", None),
    )
    state = TrainState(
        network,
        history,
        optimizer=take("_optimizer", None),
        stream=take("_stream", None),
        seed=take("_seed", None),
        row_history=take("_row_history", None),
    )
    names = take("feature_names_in_", None)
    return MLPModel(state, take("classes_", None), names, take("_sparse_labels", False))


def _column(
    name: str, kind: str, spelling: str, unit: str, levels: list[str], match_case: bool, reason: str
) -> Any:
    """Format 1 had times in UTC, short years from 1950, and no record of gaps or ranges."""
    formats: dict[str, tuple[str, dict[str, Any]]] = {
        "number": ("Numbers", {"spelling": spelling, "unit": unit, "format1": True}),
        "date": ("Dates", {"spelling": spelling, "zones": ["UTC"], "first_year": 1950}),
        "time": ("Times", {"zones": ["UTC"], "format1": True}),
        "boolean": ("Flags", {}),
        "category": ("Categories", {"levels": levels, "match_case": match_case, "format1": True}),
    }
    format = build_record(formats[kind][0], **formats[kind][1]) if kind in formats else None
    return build_record("Column", name=name, kind=kind, format=format, reason=reason)


def _tabular_model(attributes: dict[str, Any], parameters: dict[str, Any]) -> Any:
    take = attributes.pop
    take("n_features_in_")
    has_names = take("feature_names_in_", None) is not None
    if "classes_" in attributes:
        target = build_record("Labels", name=take("target_name_"), classes=take("classes_"))
    else:
        fields = {field: take(f"target_{field}_") for field in ("name", "decimal", "mean", "scale")}
        target = amounts(**fields)
    return tabular_model(
        schema=build_record("Schema", columns=take("columns_"), has_names=has_names),
        target=target,
        encoder=take("encoder_"),
        members=[member.model.state for member in take("estimators_")],
    )
