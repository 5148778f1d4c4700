"""Phonetic similarity under the phone confusions that were learned from real recognisers."""

from dashreply.bundle.tables import Tables


class Confusions:
    def __init__(self, tables: Tables) -> None:
        self.numbers: dict[str, int] = tables["numbers"]  # the number that each word was a misrecognition of
        self.log_odds: list[list[float]] = tables["phone_odds"].tolist()

    def compute_similarity(self, left: bytes, right: bytes) -> float:
        """Return the log odds of the best alignment of two short phone strings, divided by that of a perfect one."""
        perfect_score = sum([self.log_odds[phone][phone] for phone in left + right])
        return 2 * compute_alignment_gains(left, right, self.log_odds)[-1][-1] / perfect_score if perfect_score else 0.0


def compute_alignment_gains(left: bytes, right: bytes, log_odds: list[list[float]]) -> list[list[float]]:
    """Return the matrix whose [i][j] is the best sum of `log_odds` over alignments of `left[:i]` and `right[:j]`."""
    matrix = [[0.0] * (len(right) + 1)]
    for left_phone in left:
        gains, row = log_odds[left_phone], [0.0]
        for right_phone, diagonal, above in zip(right, matrix[-1], matrix[-1][1:]):
            row.append(max(diagonal + gains[right_phone], above, row[-1]))
        matrix.append(row)
    return matrix
