"""Facts from the books on matrix analysis and control, with no hints."""

from pathlib import Path

import pytest

from benchmarks.one_line_claims import NAMES
from theory import dims, matrix, natural, prove, scalar, sequence
from theory.kernel import build
from theory.search.clock import Clock, OutOfTime
from theory.search.matching import factors

pytestmark = pytest.mark.filterwarnings("error:the kernel refused")

n, p, q = dims("n p q")
SHAPES = {"TWXY": (n, n), "E": (n, p), "CH": (q, n), "D": (q, p), "V": (q, q), "uv": (p, 1)}
WORDS = NAMES | {"q": q, "z": matrix("z", n, 1), "k": natural("k"), "N": natural("N")}
WORDS |= {name: matrix(name, *shape) for names, shape in SHAPES.items() for name in names}
WORDS |= {name: scalar(name) for name in "abcg"} | {name: sequence(name) for name in "ef"}
WORDS |= {name: sequence(name, n, 1) for name in ("xs", "ws")} | {"Ps": sequence("Ps", n, n)}
LINES = Path(__file__).with_name("textbook_claims.txt").read_text(encoding="utf-8").splitlines()
FALSE = """\
=> equal(spectral_radius(A), norm(A))
hurwitz(A); hurwitz(F) => hurwitz(A + F)
=> spectral_radius(A*F) <= spectral_radius(A)*spectral_radius(F)
hurwitz(block([[A, B], [K, R]])) => hurwitz(R)
pd(P); pd(Q) => spectral_radius(P*Q) < 1
controllable(A, B) => controllable(A, T*B)
pd(Q); pd(R); pd(W); stabilisable(A, B) => psd(care(A, B, W, R) - care(A, B, Q, R))
""".splitlines()


def claim(line):
    given, goal = line.split("=>")
    return eval(goal.strip(), WORDS), [eval(h, WORDS) for h in given.split(";") if h.strip()]


@pytest.mark.heavy
@pytest.mark.parametrize("line", [line for line in LINES if not line.startswith("#")])
def test_a_true_claim_is_proved(line):
    assert prove(*claim(line), seconds=120).status == "proved"


@pytest.mark.parametrize("line", FALSE)
def test_it_is_refuted_without_its_key_hypothesis(line):
    assert prove(*claim(line), seconds=120).status == "refuted"


def test_a_quadratic_form_that_scales_a_matrix_is_one_factor():
    u, R, P = (WORDS[name].node for name in "uRP")
    form = build.mul(build.transpose(u), R, u)
    assert factors(build.scale(form, P)) == ([form], [P])


def test_a_block_of_bounded_work_ends_quietly_but_the_whole_allowance_does_not():
    clock = Clock(allowance=1000)
    with clock.at_most(200):
        clock.spend(300)
        pytest.fail("the block went on")
    assert clock.allowance == 1000
    with pytest.raises(OutOfTime), clock.at_most(200):
        clock.spend(800)
