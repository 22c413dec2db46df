"""The list of the works that a Method section cites."""

import re
from collections.abc import Iterable

from analysis.scorer import Scorer

OF_THE_STATISTICS = (
    "Cousineau, D. (2005). Confidence intervals in within-subject designs: A simpler solution to Loftus and "
    "Masson's method. Tutorials in Quantitative Methods for Psychology, 1(1), 42–45.",
    "Crawford, J. R., & Garthwaite, P. H. (2002). Investigation of the single case in neuropsychology: Confidence "
    "limits on the abnormality of test scores and test score differences. Neuropsychologia, 40(8), 1196–1208.",
    "Crawford, J. R., & Howell, D. C. (1998). Comparing an individual's test score against norms derived from small"
    " samples. The Clinical Neuropsychologist, 12(4), 482–486.",
    "Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data. Psychometrika, 24(2), "
    "95–112.",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics, "
    "6(2), 65–70.",
    "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau (2005). Tutorials in"
    " Quantitative Methods for Psychology, 4(2), 61–64.",
    "Welch, B. L. (1947). The generalization of “Student's” problem when several different population variances are"
    " involved. Biometrika, 34(1–2), 28–35.",
)
_AUTHOR_AND_YEAR = re.compile(r"(?P<author>[^,]+),.*?\((?P<year>\d{4})\)")


def references_cited(method_text: str, scorers: Iterable[Scorer]) -> list[str]:
    """Return, in alphabetical order, our references and the scorers' that the text cites."""
    references = list(OF_THE_STATISTICS)
    for scorer in scorers:
        references += scorer.references
    cited = {reference for reference in references if _is_cited(reference, method_text)}
    return sorted(cited, key=str.casefold)


def _is_cited(reference: str, text: str) -> bool:
    """Look for the first author's name, with the year soon after. A reference of another form is always listed."""
    match = _AUTHOR_AND_YEAR.match(reference)
    if not match:
        return True
    return bool(re.search(rf"{re.escape(match['author'])}\D{{0,60}}{match['year']}", text))
