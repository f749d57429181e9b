"""Controls, forms, plots and dialogs that know nothing of the session."""
