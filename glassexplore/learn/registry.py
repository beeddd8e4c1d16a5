"""Load a stored model of any registered class."""

from dataclasses import replace
from typing import Any

from glassexplore.features.custom import TargetFunction, get_function_name
from glassexplore.features.general import Features, split_names_and_functions
from glassexplore.learn.age import model as age
from glassexplore.learn.custom import CustomModel
from glassexplore.learn.graph.model import GraphModel
from glassexplore.learn.mobility.model import MobilityModel
from glassexplore.learn.plasticity import PlasticityModel
from glassexplore.learn.protocol import Model, has_custom_target
from glassexplore.learn.shear.model import ShearModel
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike, load_dataset_and_kind

# By the `KIND` in a stored file.
MODEL_CLASSES: dict[str, type[Model]] = {
    PlasticityModel.KIND: PlasticityModel,
    CustomModel.KIND: CustomModel,
    GraphModel.KIND: GraphModel,
    age.KIND: age.AgeModel,
    MobilityModel.KIND: MobilityModel,
    ShearModel.KIND: ShearModel,
}


def load_model(
    path: PathLike, *, features: Features | None = None, target: TargetFunction | None = None
) -> PlasticityModel | age.AgeModel | CustomModel | GraphModel | MobilityModel | ShearModel:
    """A model that `save` wrote, of whichever kind.

    A file holds no code, so a model with your own feature functions takes them again as
    `features`. It needs your `target` function only to be fine-tuned or scored.

    Limits: load only files that you trust. An estimator that was stored through skops must be from
    scikit-learn 1.6 to 1.10. A damaged file, or one from a newer glassexplore, is refused.

    >>> gx.plasticity_model("position", lag=600).save("model.nc")
    >>> gx.load_model("model.nc").lag
    600...
    """
    kind, data = load_dataset_and_kind(path, list(MODEL_CLASSES), "model")
    model: Any = MODEL_CLASSES[kind].from_dataset(data)
    required_names = model.recipe.get("functions", []) if isinstance(model, CustomModel) else []
    functions = () if features is None else split_names_and_functions(features)[1]
    if len(functions) != len(required_names):
        names = ", ".join(required_names)
        raise InputError(
            f"{path} needs your feature function{'s' * (len(required_names) > 1)} {names}: "
            f"gx.load_model(path, features=[{names}])."
            if required_names
            else f"{path} was trained without feature functions, so it takes none."
        )
    if target and not has_custom_target(model):
        raise InputError(f"{path} was trained without a target function, so it takes none.")
    by_name = {get_function_name(function): function for function in functions}
    if sorted(by_name) == sorted(required_names):
        functions = tuple(by_name[name] for name in required_names)
    model = replace(model, functions=functions) if functions else model
    return replace(model, own_target=target) if target else model
