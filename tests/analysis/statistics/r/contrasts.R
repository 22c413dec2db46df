# The expected values of test_contrasts.py, from the simulated scores.csv. Run in this folder: Rscript contrasts.R
people <- read.csv("scores.csv", na.strings = "")
people$arm <- relevel(factor(people$arm), "waiting")
rows <- NULL
for (score in c("accuracy_pct", "mean_rt_ms")) for (timepoint in c("post", "followup")) {
  people$before <- people[[paste0(score, "_pre")]]
  people$after <- people[[paste0(score, "_", timepoint)]]
  fit <- lm(after ~ before + arm + age + site, people)
  used <- model.frame(fit)
  for (arm in c("games", "training")) {
    term <- paste0("arm", arm)
    a <- used[used$arm == arm, ]
    b <- used[used$arm == "waiting", ]
    n <- nrow(a) + nrow(b)
    pooled <- sqrt(((nrow(a) - 1) * var(a$before) + (nrow(b) - 1) * var(b$before)) / (n - 2))
    rows <- rbind(rows, data.frame(
      score, timepoint, arm, n_arm = nrow(a), n_control = nrow(b),
      lost_arm = sum(people$arm == arm) - nrow(a), lost_control = sum(people$arm == "waiting") - nrow(b),
      change_arm = mean(a$after - a$before), change_control = mean(b$after - b$before),
      estimate = coef(fit)[[term]], ci_low = confint(fit)[term, 1], ci_high = confint(fit)[term, 2],
      t = coef(summary(fit))[term, 3], df = fit$df.residual, p = coef(summary(fit))[term, 4],
      hedges_g = coef(fit)[[term]] / pooled * (1 - 3 / (4 * n - 9))
    ))
  }
}
rows$primary <- as.integer(rows$score == "mean_rt_ms" & rows$timepoint == "post" & rows$arm == "training")
rows$p_holm <- NA
rows$p_holm[!rows$primary] <- p.adjust(rows$p[!rows$primary], "holm")
write.csv(rows, "contrasts.csv", row.names = FALSE, na = "")
r <- cor.test(people$accuracy_pct_pre, people$mean_rt_ms_pre)
write.csv(data.frame(n = r$parameter + 2, r = r$estimate, ci_low = r$conf.int[1], ci_high = r$conf.int[2]),
          "correlations.csv", row.names = FALSE)
