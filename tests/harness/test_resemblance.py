"""Which cases are put off after one has died."""

from sample_cases import factory_for

from clconform.harness.checking.circumstances import Resemblance


def test_a_fractional_power_that_died_puts_off_the_other_fractional_powers_alone():
    factory, resemblance = factory_for("pow", "8UC1"), Resemblance()

    def case(rows, cols, power):
        return factory.recipe(factory.geometry(rows, cols), {"power": power})

    resemblance.learn(case(1, 1, 2.5), bad=True)
    resemblance.learn(case(1, 1, 2.0), bad=False)
    resemblance.learn(case(9, 9, 2.0), bad=False)
    assert [resemblance.looks_bad(case(3, 7, power)) for power in (0.3, -7.25, 3.0, -1.0)] == [True, True, False, False]


def test_while_nothing_has_survived_what_the_dead_cases_share_is_the_most_suspect():
    factory, resemblance = factory_for("pow", "8UC1"), Resemblance()
    for rows, cols in (1, 1), (5, 19):
        resemblance.learn(factory.recipe(factory.geometry(rows, cols), {"power": 2.5}), bad=True)
    whole = factory.recipe(factory.geometry(1, 67), {"power": 2.0})
    fractional = factory.recipe(factory.geometry(9, 35), {"power": 0.1})
    assert 0 < resemblance.suspicion(whole) < resemblance.suspicion(fractional)
