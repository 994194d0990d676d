"""The words that say nothing of a text's subject, without their accents."""

ENGLISH = frozenset(
    """a about an and are as at be been but by can could did do does for from had has have how i if in into is it its
    me my no not of on or our s should so t than that the their them then there these they this those to us was we were
    what when where which who whom why will with would you your""".split()  # noqa: SIM905
)
SPANISH = frozenset(
    """a al como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el ella ellos en era es esa ese eso
    esta estas este esto estos fue fueron ha han la las le les lo los mas me mi no nos o para pero por porque que quien
    quienes se ser si son su sus te tu un una unas unos y ya""".split()  # noqa: SIM905
)
STOP_WORDS = ENGLISH | SPANISH
