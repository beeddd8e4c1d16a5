"""Each paper's figures, keyed by the tab that shows them. `reproduce` writes the same ones."""

from glassexplore.figures.papers import age, age_models, foam, foam_models

FOAM_VIEWS = {
    "Activity": foam.ACTIVITY,
    "Regression": foam.REGRESSION,
    "Events": foam.EVENTS,
    "Maps": [foam.TRUTH_MAP, foam_models.draw_shipped_prediction, foam.LINEAR_MAP, foam.MLP_MAP],
    "Training": foam.TRAINING,
    "Perturbation": foam.PERTURBATION,
    "Beyond": [
        foam_models.draw_model_scores,
        foam_models.draw_noise_scores,
        foam_models.draw_any_foam_scores,
        foam_models.draw_random_setting_scores,
        foam_models.draw_transfer_scores,
        foam_models.draw_calibration,
    ],
    "SHAP": [
        foam_models.draw_family_importance,
        foam_models.draw_beeswarm,
        foam_models.draw_shap_map,
        foam_models.draw_partial_dependence,
    ],
    "Flow": [
        foam_models.draw_yield_curves,
        foam_models.draw_hexatic_order,
        foam_models.draw_velocity_field,
    ],
}
AGE_VIEWS = {
    "Ageing": [*age.SNAPSHOTS, age.draw_pair_correlation, age.draw_msd],
    "Classes": [age.CONFUSION_BY_RUN, age.CONFUSION_RANDOM_SPLIT, age.tabulate_class_scores],
    "Features": [
        age.draw_feature_selection,
        age.draw_most_changed_bins,
        age.draw_top_ranked_bins,
        age.tabulate_rankings,
    ],
    "Temperatures": [age.draw_accuracy_by_temperature, age.draw_bias_by_temperature],
    "Explanation": [
        age_models.draw_beeswarm,
        age_models.draw_partial_dependence,
        age_models.draw_shap_dependence,
        age_models.draw_bin_location,
    ],
    "Beyond": [
        age_models.draw_age_errors,
        age_models.draw_class_accuracies,
        age_models.tabulate_model_comparison,
    ],
    "Train": [
        age_models.draw_training_loss,
        age_models.draw_test_confusion,
        age_models.draw_live_beeswarm,
    ],
}
