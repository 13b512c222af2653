"""Files as people save them."""

import io
import pickle
import sys
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout import HeldOutWarning, load_predictions
from heldout.data import EXAMPLE_PREDICTIONS, FASHION_CLASSES, load_fashion
from heldout.nets import load_net, predict_logits

CLEAN = "label,cat,café,owl\ncat,2.5,-1.25,0.5\nowl,0.25,1.5,3.75\ncafé,-2.5,1000.5,0\n"
SCORES = [[2.5, -1.25, 0.5], [0.25, 1.5, 3.75], [-2.5, 1000.5, 0]]
FRAME = pd.read_csv(io.StringIO(CLEAN))


def load(content, **options):
    return load_predictions(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def relabelled(*labels):
    return FRAME.assign(label=labels).to_csv(index=False)


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "sep=,\nScores; by class, 2026\nclass,animals\n\n" + CLEAN,
    "case and padding": CLEAN.replace("label,cat,café,owl", " LABEL , Cat,CAFÉ ,OWL"),
    "decomposed accents": CLEAN.replace("café", "cafe\u0301", 1),
    "another usual name": CLEAN.replace("label", "True Label"),
    "prefixed headings": CLEAN.replace(",cat,café,owl", ",logit_cat,logit_café,logit_owl"),
    "label last": FRAME[["cat", "café", "owl", "label"]].to_csv(index=False),
    "pandas index": FRAME.to_csv(),
    "pandas index twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "R row names": FRAME.set_axis(["a", "b", "c"]).to_csv(index_label=False),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "real minus signs": CLEAN.replace("-", "−"),
    "numbers": relabelled(0, 2, 1),
    "numbers as floats": relabelled(0.0, 2.0, 1.0),
    "npz": npz(logits=SCORES, labels=[0, 2, 1], classes=["cat", "café", "owl"]),
    "npz with names": npz(
        scores=SCORES, y=[["cat"], ["owl"], ["café"]], classes=["cat", "café", "owl"]
    ),
}


@pytest.fixture(params=["small", "large", "large, without pandas"])
def every_parser(request, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr("heldout.predictions._delimited.LARGE", 0)
    if "without" in request.param:
        without = mock.patch.dict(sys.modules, pandas=None)  # only while it loads
        monkeypatch.setitem(globals(), "load_predictions", without(load_predictions))


@pytest.mark.usefixtures("every_parser")
@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_same_result_as_a_clean_file(content):
    scores, labels, classes, kind = load(content)
    assert scores.tolist() == SCORES and labels.tolist() == [0, 2, 1]
    assert (classes, kind) == (("cat", "café", "owl"), "logits")


@given(
    st.lists(
        st.text("ab$<>=+1\"',;\t\né", min_size=1, max_size=6).map("x{}x".format),
        min_size=2,
        max_size=4,
        unique=True,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_any_class_names_come_back_as_written(names, delimiter, encoding):
    scores = np.random.default_rng(0).normal(0, 3, (len(names), len(names)))
    frame = pd.DataFrame(scores, columns=names).assign(label=names)
    data = load(frame.to_csv(sep=delimiter).encode(encoding))
    assert data.classes == tuple(names) and np.array_equal(data.scores, scores)


#: A file that is ambiguous, what the error says, the option that settles it, and the labels then.
AMBIGUOUS = [
    (
        "age,p,y\n" + "0.5,0.25,0\n0.7,0.75,1\n9.5,0.5,1\n" * 7,
        "'age'.*a probability",
        {"ignore": "age"},
        [0, 1, 1] * 7,
    ),
    ("a,b,age,y\n" + "-1.5,3.5,41.5,b\n" * 20, "'age'.*another scale", {"ignore": "age"}, [1] * 20),
    ("risk,y\n12.5,0\n80.5,1\n", "look like percentages", {"kind": "probs"}, [0, 1]),
    (relabelled(1, 3, 2), "first_label=1", {"first_label": 1}, [0, 2, 1]),
    (relabelled(1, 2, 2), "first_label=0", {"first_label": 0}, [1, 2, 2]),
    (npz(logits=SCORES, labels=[1, 3, 2]), "count from 1", {"first_label": 1}, [0, 2, 1]),
    (
        FRAME.assign(n=[7, 9, 8]).to_csv(),
        r"'n'.*whole numbers.*ignore=",
        {"ignore": "n"},
        [0, 2, 1],
    ),
    (FRAME.assign(Weight=0.5).to_csv(), "'Weight'", {"scores": ["cat", "café", "owl"]}, [0, 2, 1]),
    (
        "label,a,b,age\n" + "0,.5,.5,3.5\n1,.2,.8,1.5\n" * 2,
        "'age'.*sum to 1",
        {"ignore": "age"},
        [0, 1] * 2,
    ),
    ("label,z0,z1,size\n0,1.5,2.5,3.5\n", "'size'.*start with", {"ignore": ["size"]}, [0]),
    (CLEAN.replace("label", "animal"), "label=", {"label": "Animal"}, [0, 2, 1]),
    ("y,target,p\n0,1,0.5\n", "could be the label", {"label": "y", "ignore": "target"}, [0]),
    (relabelled("c", "o", "f"), "'c' in line 2.*classes=", {"classes": ["c", "f", "o"]}, [0, 2, 1]),
    ("y,margin\n-1,-2.5\n1,3.5\n", "out of range.*classes=", {"classes": ["-1", "1"]}, [0, 1]),
    ("label,a,b\n0,0.91,0.83\n", "line 2.*kind='logits'", {"kind": "logits"}, [0]),
    ("label,a,b\n0,30.5,69.5\n", "percentages", {"kind": "probs"}, [0]),
    (
        npz(val_logits=SCORES, val_labels=[0, 0, 0], test_logits=SCORES, test_labels=[0, 2, 1]),
        r"scores= one of \['val_logits', 'test_logits'\]",
        {"scores": "test_logits"},
        [0, 2, 1],
    ),
]


@pytest.mark.parametrize(
    ("content", "says", "options", "labels"), AMBIGUOUS, ids=[a[1] for a in AMBIGUOUS]
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, says, options, labels):
    with pytest.raises(ValueError, match=says) as caught:
        load(content)
    assert load(content, **options).labels.tolist() == labels
    assert {choice.keyword for choice in caught.value.choices} & set(options)


BROKEN = [
    ('y,p,note\n0,0.5,"big\n1,0.75,small\n0,0.25,odd\n', "after line 1 holds whole rows"),
    ("y,p\n1,0,75\n1,0,5\n0,0,25\n", "Line 2 has 3 cells.*Decimal commas"),
    (CLEAN + "cat,1.5,2.5\n", "Line 5 has 3 cells"),
    (CLEAN + "cat,1,5,2,5,3,5\n", "Line 5 has 7 cells"),
    (CLEAN + "Total,1.5,2.5,3.5\n", "'Total' in line 5"),
    (CLEAN + ",1.5,2.5,3.5\n", "'' in line 5"),
    (CLEAN + CLEAN, "line 5, 'cat'"),
    (CLEAN.replace("1.5,", ","), "line 3, '' under 'café'"),
    (CLEAN.replace("1.5,", "NaN,"), "line 3, 'NaN'"),
    (CLEAN.replace("1.5,", "inf,"), "line 3, 'inf'"),
    (CLEAN.replace("1000.5", '"1,000"'), "line 4, '1,000'.*ambiguous"),
    (FRAME.assign(bat=np.nan).to_csv(), "under 'bat'"),
    (relabelled(True, False, True), "'True' in line 2"),
    (relabelled(0, 1.5, 1), "'1.5' in line 3"),
    (relabelled(0, 7, 1), "'7' in line 3 is out of range"),
    ("0,1.5,2.5,3.5\n" + CLEAN, "numbers above the header"),
    ("label,a,a\n0,1.5,2.5\n", "2 different names"),
    ("label,a,,b\n0,1.5,2.5,3.5\n", "Column 3 has no heading"),
    ("label,a,b\n" + "0,0.5,0.5\n" * 9 + "0,5.5,0.5\n", "probabilities.*line 11"),
    ("label,a,b\n", "no rows"),
    ("", "No header"),
    (pickle.dumps(SCORES), "neither an .npz nor"),
    (bytes(range(256)) * 3, "Cannot read"),
    (npz(logits=SCORES, labels=np.array([0, 1, None])), "only pickle"),
    (npz(logits=SCORES, labels=[0, 1]), r"labels \(2,\)"),
    (npz(logits=SCORES, labels=np.eye(3)), "one-hot"),
    (npz(logits=[[1, 2], [np.nan, 1]], labels=[0, 1]), "NaN in row 1"),
    (npz(a=SCORES, b=[0, 1, 2]), "scores= one of"),
    (npz(logits=SCORES, labels=[0, 1, 2])[:-30], "damaged"),
    (npz(logits=SCORES, labels=[[1, 1, 0], [0, 1, 0], [0, 0, 1]]), "multi-label.*binary"),
    (npz(logits=SCORES, labels=[0, 1, 2], classes=["one"]), "3 different names"),
    (npz(logits=SCORES, pred_labels=[0, 1, 2]), "true labels"),
    ("y,p\n1,.9\n0,.2\n0,-1\n", "line 4"),
    ("y,a,b\n1,.9,.1\n0,.2,.8\n0,-999,-999\n", "line 4"),
]


@pytest.mark.usefixtures("every_parser")
@pytest.mark.parametrize(("content", "says"), BROKEN, ids=[says for _, says in BROKEN])
def test_a_broken_file_is_refused_and_no_row_is_dropped(content, says):
    with pytest.raises(ValueError, match=says):
        load(content)


def test_probabilities_are_recognised_and_can_be_overruled():
    for content in ("y,a,b\n0,0.33,0.66\n", "y;a;b\n0;33,3 %;66,7 %\n"):
        assert load(content).kind == "probs"
        assert load(content).scores[0] == pytest.approx([1 / 3, 2 / 3], abs=0.001)
    overruled = load("y,a,b\n0,0.33,0.66\n", kind="logits")
    assert (overruled.kind, overruled.scores.tolist()) == ("logits", [[0.33, 0.66]])
    assert load("y,a,b,never\n0,0.5,0.5,0\n1,0.25,0.75,0\n").scores.shape == (2, 3)


@pytest.mark.parametrize(
    ("content", "scores", "classes", "kind"),
    [
        ("y,p\n1,0.75\n0,0.25\n", [0.25, 0.75], ("0", "1"), "probs"),
        ("y,score\nTRUE,2.5\nFALSE,-1\n", [0, 2.5], ("0", "1"), "logits"),
        ("y,logit\n1,0.75\n0,0.25\n", [0, 0.75], ("0", "1"), "logits"),
        ("y,p_sick\nsick,0.75\nwell,0.25\n", [0.25, 0.75], ("well", "sick"), "probs"),
        (npz(probs=[0.75, 0.25], labels=[True, False]), [0.25, 0.75], ("0", "1"), "probs"),
    ],
    ids=range(5),
)
def test_one_column_is_a_binary_problem(content, scores, classes, kind):
    data = load(content)
    assert (data.scores[0].tolist(), data.labels.tolist()) == (scores, [1, 0])
    assert (data.classes, data.kind) == (classes, kind)


def test_numbered_headings_are_matched_by_name_not_position():
    data = load("label,p1,p10,p2\n2.0,0.1,0.2,0.7\n10,0.1,0.8,0.1\n")
    assert (data.labels.tolist(), data.classes) == ([2, 1], ("1", "10", "2"))


def test_a_column_of_text_is_left_out_aloud():
    content = FRAME.assign(file=["a.png", "b.png", "c.png"]).to_csv(index=False)
    with pytest.warns(HeldOutWarning, match="'file'"):
        assert load(content).scores.tolist() == SCORES
    assert load(content, ignore="file").scores.tolist() == SCORES


@pytest.mark.parametrize("sentinel", [99, 2, -1, 999])
def test_a_sentinel_is_not_a_percentage(sentinel):
    with pytest.raises(ValueError, match="line 4"):
        load(f"y,p\n1,.9\n0,.2\n0,{sentinel}\n", kind="probs")


def test_percentages_of_a_rare_event_are_mostly_below_one():
    risks = [0.1] * 20 + [1.5, 2.5, 4, 12, 60]
    data = load("y,p\n" + "".join(f"0,{risk}\n" for risk in risks), kind="probs")
    assert data.scores[:, 1] == pytest.approx(np.divide(risks, 100))


@pytest.mark.usefixtures("every_parser")
@pytest.mark.parametrize(
    "line", ["0,1.5,2.5", "0,1.5,2.5,x,y", '0,1.5,2.5,"x', "0,?,2.5,x", "0,nan,1,x"]
)
def test_a_bad_line_far_down_is_refused(line):
    good = "1,0.5,2.5,note\n" * 300
    with pytest.raises(ValueError, match=r"[Ll]ine 30[12]"):
        load(f"label,a,b,note\n{good}{line}\n{good}", ignore="note")


@pytest.mark.usefixtures("every_parser")
def test_every_digit_is_kept_and_the_result_can_be_written_to():
    probs = np.random.default_rng(0).dirichlet([0.1, 1, 1], 300)
    labels = np.array(["NA", "a, b", 'say "c"'])[np.arange(300) % 3]
    frame = pd.DataFrame(probs, columns=labels[:3]).assign(label=labels)
    data = load(frame.to_csv(index=False))
    assert np.array_equal(data.scores, probs) and data.scores.flags.writeable
    assert np.array_equal(np.array(data.classes)[data.labels], labels)


def test_a_short_file_in_utf_8_is_not_taken_for_windows_1252():
    content = "y_true,score €5,score £3\r\n€5,0.85,0.54\r\n£3,-0.74,0.52\r\n€5,-0.84,0.42\r\n"
    assert load(content).classes == ("€5", "£3")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_a_longer_file_of_plain_letters_in_a_wide_encoding(encoding):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2))).assign(label=0)
    assert load(frame.to_csv().encode(encoding)).scores.shape == (100, 2)


def test_another_encoding_can_be_named():
    content = "label,猫,犬\n犬,0.25,0.75\n".encode("shift_jis")
    assert load(content, encoding="shift_jis").classes == ("猫", "犬")
    for wrong in ("ascii", "no such thing"):
        with pytest.raises(ValueError, match=f"nor text in {wrong}.*encoding="):
            load(content, encoding=wrong)


@pytest.mark.parametrize("names", [["fraud"], ["ok", "fraud"]])
def test_an_archive_may_name_the_class_of_its_one_column(names):
    data = load(npz(probs=[0.75, 0.25], labels=["fraud", "ok"], classes=names))
    assert (data.classes, data.labels.tolist()) == (("ok", "fraud"), [1, 0])
    assert load(npz(probs=[0.75, 0.25], labels=[1, 0], classes=names)).labels.tolist() == [1, 0]


@pytest.mark.slow
def test_a_long_file_keeps_every_row_and_its_line_numbers():
    content = "label,a,é\n" + "a,1.5,-1\n" * 150_000
    assert load(content + "é,-inf,2\n").scores.shape == (150_001, 2)
    with pytest.raises(ValueError, match="line 150002"):
        load(content + "a,?,2\n")


def test_a_very_wide_table():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2, 9000))).assign(label=[0, 8999])
    assert load(frame.to_csv(index=False)).scores.shape == (2, 9000)


def test_an_archive_that_would_unpack_past_the_limit_is_refused_unread():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("labels.npy", b"")
        with archive.open("logits.npy", "w") as member:
            header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 1000)}
            np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ValueError, match="10,000,000,000 scores, and the limit is 200,000,000"):
        load(file.getvalue())


@pytest.mark.parametrize("limit", ["MOST_SCORES", "MOST_BYTES"])
def test_a_table_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(f"heldout.predictions._contents.{limit}", 8)
    with pytest.raises(ValueError, match="random sample"):
        load(CLEAN)


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_bytes(CLEAN.encode())
    with path.open("rb") as file:
        assert all(
            load_predictions(source).scores.tolist() == SCORES for source in (path, str(path), file)
        )
        assert not file.closed
    with pytest.raises(FileNotFoundError):
        load_predictions(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="opened with 'rb'"):
        load_predictions(io.StringIO(CLEAN))


def test_the_example_file_is_the_fashion_net_on_calib():
    data, (inputs, labels) = load_predictions(EXAMPLE_PREDICTIONS), load_fashion("calib")
    assert data.classes == FASHION_CLASSES and np.array_equal(data.labels, labels)
    logits = predict_logits(load_net("fashion-cnn"), inputs[:200])
    assert np.allclose(data.scores[:200], logits, atol=0.0051, rtol=0)
