"""Questions beyond a p-value: ranks, slices, power, cost, explanations and the gate."""
