from gcensor_service.serving.differences import differences


def test_a_methods_own_setting_differs_only_among_its_versions():
    ours = {"method.name": "gcensor", "method.scorer": "gate", "method.width": 8, "seed": 0}
    versions = [ours, ours | {"method.scorer": "effect"}, {"method.name": "mlp", "seed": 0}]
    assert differences(versions) == [
        {"method.name": "gcensor", "method.scorer": "gate"},
        {"method.name": "gcensor", "method.scorer": "effect"},
        {"method.name": "mlp"},
    ]


def test_a_cut_shows_on_the_version_that_has_it_and_lost_files_make_nothing_differ():
    plain = {"dataset": "a/1", "trained_on": "a/1", "seed": 0}
    cut = {"decision.threshold": 0.3}
    assert differences([plain, plain | cut, {}]) == [{}, cut, {}]
