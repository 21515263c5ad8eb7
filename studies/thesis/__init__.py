"""The files of the three tools of Rocha's thesis: dervin, ghopper and amidala."""
