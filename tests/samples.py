"""The picture that most tests make their avatar from: a generated man in a T-shirt and trousers."""

from pathlib import Path

SAMPLE = Path(__file__).parent / "data" / "sample.jpg"
