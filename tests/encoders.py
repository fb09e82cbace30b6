"""A tiny BERT with random weights, and a tokenizer that knows the words of `posts`."""

import numpy as np
import torch

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "field", "hill", "wave", "naive", "tide", "海"]
VOCABULARY += ["cloud", "star", "sun", "moon", '"', ",", "🌳", *(f"word{n}" for n in range(40))]


def write_encoder(folder, seed=0, dropout=0.1):
    """It reads 24 tokens at once. NumPy draws its weights, so they are the same in every release of the libraries."""
    from transformers import BertConfig, BertModel, BertTokenizer

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    model = BertModel(BertConfig(vocab_size=len(VOCABULARY), max_position_embeddings=32, **sizes, **dropouts))
    rng = np.random.default_rng(seed)
    for name, values in sorted(model.named_parameters()):
        if values.ndim > 1:
            scale = 0.3 if "word" in name else 0.05
            values.data = torch.tensor(rng.normal(0, scale, values.shape), dtype=torch.float32)
    # As after pre-training, words that mean the same lie close together. It then learns in a few steps.
    fillers = model.embeddings.word_embeddings.weight.data[VOCABULARY.index("word0") :]
    fillers.lerp_(fillers[0].clone(), 0.9)
    model.save_pretrained(folder)
    vocabulary = {token: number for number, token in enumerate(VOCABULARY)}
    BertTokenizer(vocab=vocabulary, model_max_length=24).save_pretrained(folder)
    return str(folder)
