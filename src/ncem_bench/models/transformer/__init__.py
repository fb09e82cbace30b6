"""A pretrained text encoder, fine-tuned. Its package, `transformers`, is imported only when it is needed."""
