"""Draw the README's picture, from the package's synthetic speech."""

from pathlib import Path

import glimpsekit as gk
from glimpsekit.plot.analysis import ratemaps_figure

sentences = [utterance.sound for utterance in gk.corpus.read(gk.corpus.shipped("sentences"))]
noise = gk.modulated_noise(sentences, talkers=3, duration_s=10)
scene = gk.mix(sentences[-1], noise, snr_db=0)
title = "Synthetic speech in fluctuating noise at 0 dB, with the glimpses outlined"
figure = ratemaps_figure({title: gk.ratemap(scene.mixture)}, outline=gk.glimpses(scene))
figure.set_figheight(2.7)
figure.savefig(Path(__file__).parents[1] / "docs" / "figures" / "glimpses.png", dpi=100)
