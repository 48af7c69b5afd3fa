"""Public functions explain themselves, and agree with the config and the flags."""

import inspect
import re
from importlib.resources import files

import click
import numpy as np
import pytest

import hsi_rvm
from hsi_rvm import Dataset, HsiRvmError, MatchedModel, Model, classify, train
from hsi_rvm.cli.main import cli
from hsi_rvm.config import Config
from hsi_rvm.io.opening import OPENING_KEYWORDS

COMMANDS = ["train", "classify", "predict", "evaluate", "suggest", "sample", "info"]
PUBLIC = {
    **{
        name: getattr(hsi_rvm, name)
        for name in [*COMMANDS, "open_cube", "save_model", "load_model"]
    },
    "Dataset": Dataset,
    "Model.match": Model.match,
    "MatchedModel.predict": MatchedModel.predict,
}


def parameters(function):
    return [each for each in inspect.signature(function).parameters.values() if each.name != "self"]


def described(function):
    """The names that head an entry of a NumPy-style docstring."""
    heads = re.findall(r"^(\S.*?) : ", inspect.getdoc(function), re.MULTILINE)
    return {name for head in heads for name in re.findall(r"\w+", head)}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_keyword_is_named_typed_and_described(name):
    for parameter in parameters(PUBLIC[name]):
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty, parameter.name
        assert parameter.name in described(PUBLIC[name])


@pytest.mark.parametrize("name", PUBLIC)
def test_a_mistyped_keyword_names_the_nearest(name):
    right = max((each.name for each in parameters(PUBLIC[name])), key=len)
    with pytest.raises(HsiRvmError, match=f"Did you mean '{right}'") as raised:
        PUBLIC[name](**{f"{right}x": 1})
    assert isinstance(raised.value, TypeError)


def test_train_takes_just_the_configs_keys_and_a_few_of_its_own():
    keys = {field.alias or name for name, field in Config.model_fields.items()}
    own = {"config", "overwrite", "jobs", "progress", "cancel"}
    assert {each.name for each in parameters(train)} == keys | own


def test_the_docstring_of_train_names_every_key_of_each_section():
    for name, field in Config.model_fields.items():
        if hasattr(field.annotation, "model_fields"):
            entry = re.search(rf"^{name} : .*(\n .*)+", inspect.getdoc(train), re.MULTILINE)[0]
            assert all(f'"{key}"' in entry for key in field.annotation.model_fields), name


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_a_keyword_of_its_function(name):
    command = cli.get_command(click.Context(cli), name)
    flags = {each.name for each in command.params if isinstance(each, click.Option)}
    only_for_the_terminal = {"as_json", "quiet", "verbose", "skip_existing"}
    assert flags - only_for_the_terminal <= {each.name for each in parameters(PUBLIC[name])}


def test_results_have_short_reprs(scene):
    dataset = Dataset(scene.cube)
    run = train(dataset, scene.sparse, preset="paper")
    mapped = classify(scene.cube, run.model, probabilities=True)
    table = hsi_rvm.open_cube(scene.cube[0].astype(np.float32)[None])
    for result in (dataset, run, run.model, run.model.match(scene.cube), mapped, table):
        assert type(result).__name__ in repr(result)
        assert len(repr(result)) < 200


def test_the_package_says_that_it_is_typed():
    assert (files("hsi_rvm") / "py.typed").is_file()


def test_a_dataset_and_a_scene_take_all_that_opens_a_cube():
    for function in (hsi_rvm.open_cube, Dataset):
        assert [each.name for each in parameters(function)[1:]] == list(OPENING_KEYWORDS)
