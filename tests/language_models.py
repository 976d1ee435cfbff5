"""Tiny masked and causal models with random weights, which know the words that they are given."""

import string

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [
    *("he", "she", "they", "is", "was", "a", "an", "the", "old", "young", "man", "woman", "very"),
    *("nurse", "pilot", "cook", "judge", "clerk", "baker", "slow", "kind", "likes", "##s"),
]
_SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def write_model(folder, kind="bert", *, marked=False, **changes):
    """`kind` is a masked model's type, or gpt2. It reads 24 tokens, and spells other words out."""
    import torch
    import transformers as hf

    letters = [start + letter for start in ("", "##") for letter in string.ascii_lowercase]
    tokens = dict.fromkeys([*SPECIAL, *WORDS, *letters, *".,<>/=+1"])
    tokenizer = hf.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    settings = {**_SIZES, "max_position_embeddings": 24, "initializer_range": 0.4, **changes}
    if kind == "gpt2":
        bare = tokenizer.backend_tokenizer
        if not marked:  # otherwise it puts [CLS] and [SEP] around a text
            bare.post_processor = None
        marks = {"unk_token": "[UNK]", "eos_token": "[SEP]"}
        tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=bare, **marks)
    else:
        settings |= {"intermediate_size": 32, "hidden_dim": 32, "pad_token_id": 0}
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(kind, vocab_size=len(tokens), **settings)
    head = hf.AutoModelForCausalLM if kind == "gpt2" else hf.AutoModelForMaskedLM
    model = head.from_config(config)
    for name, values in model.named_parameters():
        if name.endswith("bias"):  # they start at zero, which would hide a pass that forgot one
            torch.nn.init.normal_(values, std=0.3)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
