"""Trains the NeuRIO network on the simulator. Needs PyTorch."""
