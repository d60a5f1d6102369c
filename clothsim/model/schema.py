"""The base class and value types of everything a scene file can hold."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Section(BaseModel):
    """An immutable table of a scene file, which refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,  # Most tables are only ever checked as part of a scene.
    )

    @model_validator(mode="before")
    @classmethod
    def _respell_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        respelt = {respelt_key(key): value for key, value in table.items()}
        if len(respelt) < len(table):
            raise ValueError("it has both `color` and `colour`; remove one")
        return respelt

    def defaults(self) -> dict[str, Any]:
        """What each key would be if the table left it out."""
        return {key: field.default for key, field in type(self).model_fields.items()}


def respelt_key(key: Any) -> Any:
    """The schema's spelling of a key that has two."""
    return key.replace("colour", "color") if isinstance(key, str) else key


def _respelt_choice(value: Any) -> Any:
    return value.strip().lower().replace("center", "centre") if isinstance(value, str) else value


def _pair_from_number(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _colour_from_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        red, green, blue = bytes.fromhex(value.removeprefix("#"))
    except ValueError:
        raise ValueError('write a colour as "#rrggbb" or as three numbers from 0 to 1') from None
    return red / 255, green / 255, blue / 255


AnySpelling = BeforeValidator(_respelt_choice)  # for every `Literal`
OneOrTwo = BeforeValidator(_pair_from_number)

# The bounds keep every product in the integrator far inside float32's range.
Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Length = Annotated[float, Field(ge=1e-5, le=1e5)]
Share = Annotated[float, Field(ge=0, le=1)]
Triple = tuple[Coordinate, Coordinate, Coordinate]
Colour = Annotated[tuple[Share, Share, Share], BeforeValidator(_colour_from_text)]
