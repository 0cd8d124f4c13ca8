"""Which cases are put off after one has died."""

from sample_cases import factory_for

from clconform.harness.run.circumstances import Resemblance


def test_a_fractional_power_that_died_puts_off_the_other_fractional_powers_alone():
    factory, resemblance = factory_for("pow", "8UC1"), Resemblance()

    def case(rows, cols, power):
        return factory.recipe(factory.geometry(rows, cols), {"power": power})

    resemblance.learn(case(1, 1, 2.5), bad=True)
    resemblance.learn(case(1, 1, 2.0), bad=False)
    resemblance.learn(case(9, 9, 2.0), bad=False)
    assert [resemblance.looks_bad(case(3, 7, power)) for power in (0.3, -7.25, 3.0, -1.0)] == [True, True, False, False]
