api:
  first: 8000
  spread: 500 # ports above the first
