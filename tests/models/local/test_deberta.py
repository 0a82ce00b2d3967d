"""Our own forward pass, against that of transformers, on a small model with random weights."""

import pytest

pytestmark = pytest.mark.local_models


@pytest.mark.parametrize(("quantized", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_packed_texts_get_the_logits_that_transformers_gives_each_alone(quantized, tolerance):
    import torch
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    from evalcore.models.local import int8
    from evalcore.models.local.deberta import PackedDeberta

    if quantized and not int8.is_supported():
        pytest.skip("this processor has no 8-bit kernels")
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "pooler_hidden_size": 64, "intermediate_size": 128}
    config = DebertaV2Config(
        **sizes,
        vocab_size=50,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_labels=3,
        initializer_range=0.1,
        relative_attention=True,
        position_buckets=16,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
    )
    model = DebertaV2ForSequenceClassification(config).eval()
    texts = [torch.randint(1, 50, (length,)).tolist() for length in (3, 40, 17, 512)]
    with torch.inference_mode():
        expected = torch.cat([model(torch.tensor([text])).logits for text in texts])
        packed = PackedDeberta(model)
        if quantized:
            packed.quantize(texts[1:3])
        assert expected.std(dim=0).min() > tolerance
        torch.testing.assert_close(packed(texts), expected, atol=tolerance, rtol=0)
