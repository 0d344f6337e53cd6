"""Controls and figures: values in, Dash component or Plotly figure out."""
