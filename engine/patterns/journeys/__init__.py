"""The numbers behind the pictures of journeys: flows, funnels, transitions and states."""
