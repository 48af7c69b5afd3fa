"""The settings in words, and the advice on novel ground."""

from collections import Counter

from hsi_rvm.assess.results import Results, Training
from hsi_rvm.legend import Legend
from hsi_rvm.report.advice import about_novel_ground, settings_in_words


def words(halo, **chosen):
    training = Training({1: 900, 2: 600}, {}, 70, {"chosen": chosen}, ["RVM"], ["height"], halo)
    return " ".join(settings_in_words(training))


def test_the_words_follow_what_the_labels_chose():
    text = words(57, brightness_weight=0.1, layer_weights=[2], blend=[[0.2, 0.8], [0.9, 0.1]])
    assert "1,500 labelled pixels" in text
    assert "brightness counts hardly at all" in text
    assert "height counts a lot" in text
    assert "80% of the say on ground like the labels, and 10% elsewhere" in text


def test_nothing_is_said_of_stages_that_a_model_lacks():
    assert "judged alone" in words(0)
    assert not any(word in words(0) for word in ("brightness", "Neighbours", "layer"))


def test_novel_ground_is_mentioned_only_where_there_is_much():
    def advice(share):
        return about_novel_ground(Results("", Legend(), Counter(), applicable_share=share))

    assert advice(None) == advice(0.95) == []
    assert advice(0.6)[0].startswith("40% of the map")
