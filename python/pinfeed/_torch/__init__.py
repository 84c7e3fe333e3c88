"""What pinfeed.torch.DataLoader is made of."""
