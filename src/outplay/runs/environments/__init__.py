"""Games as Gymnasium and PettingZoo environments. `bridges` goes the other way."""
