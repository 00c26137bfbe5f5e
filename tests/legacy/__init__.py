"""Caffe and MXNet: small models, and the scripts that record what the frameworks make of them."""
