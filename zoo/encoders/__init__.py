"""Pretrained `transformers` encoders, which `classify`, `embed` and `similar` can build on."""
