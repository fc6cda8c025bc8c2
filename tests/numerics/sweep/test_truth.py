from numerics.sweep import read_sweep, sweep


def test_a_summary_is_true_only_if_the_sweep_passed(tmp_path):
    assert sweep("sls", systems=2, n=1, out=tmp_path, workers=1, progress=False)
    next(tmp_path.glob("chunks/*.json")).unlink()
    assert not read_sweep(tmp_path)
