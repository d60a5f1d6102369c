"""A fabric in the units of its data sheet, and the presets in `assets/fabrics`."""

import tomllib
from typing import Annotated, Any

from pydantic import Field, model_validator

from clothsim.model.schema import OneOrTwo, Section
from clothsim.resources import ASSETS

Stiffness = Annotated[float, Field(ge=0.01, le=1e7)]


def preset_names() -> list[str]:
    """The names that a scene may give as a cloth's `fabric`."""
    return sorted(path.stem for path in (ASSETS / "fabrics").glob("*.toml"))


class Fabric(Section):
    """Material constants. A `preset` supplies every value that is not given beside it."""

    preset: str | None = None
    density: float = Field(default=0.2, ge=1e-3, le=1e3)  # kg/m²
    stretch: Annotated[tuple[Stiffness, Stiffness], OneOrTwo] = (1000.0, 1000.0)  # warp, weft, N/m
    shear: float = Field(default=500.0, ge=0, le=1e7)  # N/m
    bending: float = Field(default=1e-5, ge=0, le=1e3)  # N·m
    damping: float = Field(
        default=0.01, ge=0, le=10
    )  # s: viscous stress over elastic stress, per rate
    friction: float = Field(default=0.4, ge=0, le=10)  # Coulomb μ
    thickness: float = Field(default=0.004, ge=1e-4, le=1)  # m kept between two cloth surfaces
    breaking_strain: float | None = Field(default=None, ge=0.01, le=100)  # 0.2 tears at 20%

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"preset": value}
        if not isinstance(value, dict) or value.get("preset") is None:
            return value
        name = str(value["preset"]).strip().lower()
        if name not in preset_names():
            raise ValueError(f"no fabric is called {name!r}; choose {', '.join(preset_names())}")
        preset = tomllib.loads((ASSETS / "fabrics" / f"{name}.toml").read_text("utf-8"))
        return preset["fabric"] | value | {"preset": name}

    def defaults(self) -> dict[str, Any]:
        if self.preset is None:
            return super().defaults()
        return dict(Fabric.model_validate(self.preset)) | {"preset": None}
