import torch

from newszoo.classify.esim import BiLSTM, LocalInference


def test_the_bilstm_is_torchs_on_packed_sequences():
    torch.manual_seed(0)
    ours, packed = BiLSTM(4, 3), torch.nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    packed.load_state_dict(ours.ahead.state_dict() | {f"{k}_reverse": v for k, v in ours.back.state_dict().items()})
    states, lengths = torch.randn(3, 6, 4, requires_grad=True), torch.tensor([6, 1, 4])
    mask = (torch.arange(6) < lengths[:, None]).float()
    sequences = torch.nn.utils.rnn.pack_padded_sequence(states, lengths, batch_first=True, enforce_sorted=False)
    expected = torch.nn.utils.rnn.pad_packed_sequence(packed(sequences)[0], batch_first=True)[0]
    found = ours(states, mask) * mask[..., None]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), states) for each in (found, expected)))


def test_local_inference_is_the_projection_of_the_four_parts():
    torch.manual_seed(0)
    step, side, other = LocalInference(3), torch.randn(2, 1, 5, 6), torch.randn(2, 4, 7, 6)
    attention = torch.randn(2, 4, 5, 7).softmax(3)
    a, aligned = side.expand(-1, 4, -1, -1), attention @ other
    weights = torch.cat([part.weight for part in (step.own, step.aligned, step.difference, step.product)], dim=1)
    expected = (torch.cat([a, aligned, a - aligned, a * aligned], dim=3) @ weights.T + step.own.bias).relu()
    torch.testing.assert_close(step(side, other, attention), expected)
