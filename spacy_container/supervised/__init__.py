"""BBC: a BiLSTM and a CRF over any encoder, trained on a labelled corpus."""
