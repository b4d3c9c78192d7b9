"""Train the bagged ESIM matcher in mixed precision on a GPU, or on the CPU where there is none.

python train_gpu.py news.csv runs/news
accelerate launch --multi_gpu train_gpu.py news.csv runs/news
"""

import argparse
import logging

from newszoo.train import fit

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data")
parser.add_argument("out")
parser.add_argument("--dev")
parser.add_argument("--categories")
parser.add_argument("--epochs", type=int)

logging.basicConfig(format="%(message)s")
logging.getLogger("newszoo").setLevel(logging.INFO)
# With `resume`, the same command carries on after a crash or a lost machine.
model = fit("classify", preset="esim", resume=True, **vars(parser.parse_args()))
print(f"Trained on {model.manifest.training['device']}: dev accuracy {model.manifest.scores['dev']['accuracy']:.3f}")
