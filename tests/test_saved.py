"""Files that earlier releases saved. Every later one must open them, so they are never made again."""

import shutil

import numpy as np
import pytest
from support import ROOT

import outplay as op
from outplay.runs.methods import METHODS
from outplay.supervised.features.front_end import FRONT_ENDS
from outplay.supervised.methods import METHODS as CLASSIFYING

SAVED = ROOT / "tests" / "saved" / "format-2"


def test_there_is_one_of_every_kind():
    assert {op.load(run).method for run in SAVED.glob("*-run")} == set(METHODS)
    classifiers = list(map(op.load_classifier, [*SAVED.glob("pets*"), SAVED / "digits-patches.safetensors"]))
    assert {each.method for each in classifiers} == set(CLASSIFYING)
    assert {each.features for each in classifiers} == {"none", *FRONT_ENDS}


@pytest.mark.parametrize("run", sorted(SAVED.glob("pets-*")), ids=lambda path: path.name)
def test_a_classifier_predicts_and_resumes(run):
    pets = SAVED.parent / "pets.csv"
    assert op.load_classifier(run).evaluate(pets).accuracy > 0.75
    assert op.classify(pets, out=shutil.copytree(run, "run"), resume=True, iterations=21).report.accuracy > 0.75


def test_a_comparison_takes_another_trial():
    before = op.compare("cartpole", out=shutil.copytree(SAVED / "comparison", "race"), resume=True).results[0].scores
    after = op.compare("cartpole", out="race", resume=True, trials=3).results[0].scores
    assert len(before) == 2 and len(after) == 3 and list(after[:2]) == list(before)


def test_a_learner_goes_on_as_one_that_was_never_saved():
    saved, new = op.Learner.load(SAVED / "learner-es.safetensors"), op.Learner((4, 4, 2), population=8, method="es")
    for game in range(20):
        new.update(game % 5)
    assert saved.games_played == 20 and np.allclose(saved.champion.weights, new.champion.weights, atol=1e-5)


@pytest.mark.parametrize(("name", "network"), [("conv", "2x3x3-4c3-4-9"), ("residual", "2x3x3-1x4r-9")])
def test_a_pytorch_network_opens(name, network):
    assert str(op.load(SAVED / f"tictactoe-{name}.safetensors").policy().layout) == network


def test_a_network_for_sprites_opens():
    agent, picture = op.load(SAVED / "pong-sprites.safetensors"), np.zeros((2, 64, 64))
    picture[:, 10:18, :2] = picture[0, 30:32, 20:22] = picture[1, 31:33, 22:24] = 1
    assert agent.outputs(picture) == pytest.approx([0.04938, 0.02295, -0.01372], abs=1e-4)
