"""Makes the model's confidence mean what it says, on notes that it was not trained on."""

import math
from collections.abc import Sequence

from evals.banks import LabelledNote
from reconcile.readers.decoding import decode
from reconcile.readers.model_folder import Calibration
from reconcile.readers.network import Network
from reconcile.readers.slots import mask

SURE_ABOVE = 0.9
_TEMPERATURES = [tenths / 10 for tenths in range(5, 41)]


def calibrated(network: Network, notes: Sequence[LabelledNote]) -> Calibration:
    """The temperature at which confidence best predicts that a whole reading is right."""
    notes = [note for note in notes if network.fits(mask(note.text, note.ids))]
    masked = [mask(note.text, note.ids) for note in notes]
    scores = network.scores(masked)

    def log_loss(temperature: float) -> float:
        loss = 0.0
        for note, one, scored in zip(notes, masked, scores, strict=True):
            decoded = decode(one.slots, scored, temperature)
            right = set(decoded.effects) == set(note.effects)
            loss -= math.log(max(decoded.probability if right else 1 - decoded.probability, 1e-9))
        return loss

    return Calibration(min(_TEMPERATURES, key=log_loss), SURE_ABOVE)
