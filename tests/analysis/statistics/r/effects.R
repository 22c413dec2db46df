# Makes the simulated design.csv, and the expected values for it. Run it in this folder: Rscript effects.R
# The frozen files are from R 4.5.3, afex 1.5.1, emmeans 2.0.4 and pwr 1.3.0.
suppressMessages({library(afex); library(emmeans); library(pwr)})
afex_options(emmeans_model = "multivariate")
save <- function(rows, name) write.csv(rows, name, row.names = FALSE, na = "")

# Three unequal groups with unequal variances, and a factor whose levels break sphericity.
set.seed(32)
people <- data.frame(participant = sprintf("p%02d", 1:34), group = rep(c("control", "dyscalculia", "dyslexia"), c(20, 8, 6)))
people$site <- rep(c("north", "south", "south"), length.out = 34)
people$age <- sample(18:40, 34, replace = TRUE)
people$slope <- round(rnorm(34, -12, 9), 1)
d <- merge(people, expand.grid(load = c("low", "medium", "high"), format = c("digits", "words"), carry = 0:1))
who <- match(d$participant, people$participant)
slow <- d$group == "dyscalculia"
level <- as.integer(d$load)
d$ms <- round(800 + rnorm(34, 0, 60)[who] * (1 + slow) + 4 * d$age + 170 * slow + 25 * level * (1 + slow) +
  rnorm(34, 0, 45)[who] * (level == 3) + 20 * (d$format == "words") * level + 15 * d$carry + rnorm(nrow(d), 0, 30))
save(d, "design.csv")
d$carry <- factor(d$carry)

designs <- list(
  list(c("load", "format", "carry"), c("group", "site")), list("load", "group"), list(c("load", "format"), NULL),
  list(NULL, c("group", "site")))
effects <- pairs <- NULL
for (number in seq_along(designs)) {
  within <- designs[[number]][[1]]
  between <- designs[[number]][[2]]
  fit <- suppressMessages(aov_ez("participant", "ms", d, between = between, within = within, fun_aggregate = mean))
  plain <- anova(fit, correction = "none", es = "pes")
  corrected <- anova(fit, correction = "GG", es = "ges")
  names <- sapply(strsplit(rownames(plain), ":"), function(parts) paste(intersect(c(within, between), parts), collapse = ":"))
  effects <- rbind(effects, data.frame(analysis = number, effect = names, df1 = plain$`num Df`, df2 = plain$`den Df`, f = plain$F,
    epsilon = corrected$`num Df` / plain$`num Df`, p = corrected$`Pr(>F)`, partial_eta_squared = plain$pes,
    generalised_eta_squared = corrected$ges))
  for (effect in names[corrected$`Pr(>F)` < 0.05]) for (factor in strsplit(effect, ":")[[1]]) {
    others <- setdiff(strsplit(effect, ":")[[1]], factor)
    found <- contrast(suppressMessages(emmeans(fit, factor, by = if (length(others)) others)), "revpairwise")
    found <- summary(found, by = NULL, adjust = "none", infer = TRUE)
    at <- if (length(others)) do.call(paste, c(lapply(others, function(name) paste0(name, "=", found[[name]])), sep = "; ")) else ""
    pairs <- rbind(pairs, data.frame(analysis = number, effect, factor, pair = gsub("X", "", found$contrast), at = gsub("X", "", at),
      estimate = found$estimate, ci_low = found$lower.CL, ci_high = found$upper.CL, t = found$t.ratio, df = found$df,
      p = found$p.value, p_holm = p.adjust(found$p.value, "holm")))
  }
}
save(effects, "effects.csv")
save(pairs, "follow_ups.csv")

controls <- d[d$group == "control", ]
fit <- aov_ez("participant", "ms", controls, within = c("load", "format"), fun_aggregate = mean)
plotted <- afex_plot(fit, "load", "format", error = "within", return = "data")$means
save(data.frame(load = plotted$load, format = plotted$format, margin = plotted$upper - plotted$y), "within_intervals.csv")

# Whole runs' scores.
people$mean_rt_ms <- tapply(d$ms, d$participant, mean)[people$participant]
people$distance_slope_ms <- people$slope
comparisons <- NULL
for (score in c("mean_rt_ms", "distance_slope_ms")) for (pair in combn(unique(people$group), 2, simplify = FALSE)) {
  x <- people[people$group == pair[2], score]
  y <- people[people$group == pair[1], score]
  n <- length(x) + length(y)
  per_sd <- (1 - 3 / (4 * n - 9)) / sqrt(((length(x) - 1) * var(x) + (length(y) - 1) * var(y)) / (n - 2))
  welch <- t.test(x, y)
  model <- lm(people[[score]] ~ relevel(factor(group), pair[1]) + age + site, people)
  row <- grep(pair[2], names(coef(model)))
  estimate <- c(mean(x) - mean(y), coef(model)[row])
  comparisons <- rbind(comparisons, data.frame(adjusted = 0:1, score, group = pair[2], reference = pair[1], estimate,
    ci_low = c(welch$conf.int[1], confint(model)[row, 1]), ci_high = c(welch$conf.int[2], confint(model)[row, 2]),
    t = c(welch$statistic, coef(summary(model))[row, 3]), df = c(welch$parameter, model$df.residual),
    p = c(welch$p.value, coef(summary(model))[row, 4]), hedges_g = estimate * per_sd))
}
comparisons$p_holm <- ave(comparisons$p, comparisons$adjusted, FUN = function(p) p.adjust(p, "holm"))
save(comparisons, "comparisons.csv")

# A single case is a pooled-variance t test with a group of one.
y <- people$mean_rt_ms[people$group == "control"]
x <- people$mean_rt_ms[people$participant == "p21"]
case <- t.test(x, y, var.equal = TRUE)
z <- (x - mean(y)) / sd(y)
limit <- function(p) suppressWarnings(uniroot(function(ncp) pt(z * sqrt(20), 19, ncp) - p, c(-36, 36), tol = 1e-12)$root)
zero <- t.test(people$slope)
r <- cor.test(people$age, people$mean_rt_ms)
values <- c(case_t = case$statistic[[1]], case_p = case$p.value, case_z_cc = z, case_below_pct = 100 * pt(case$statistic[[1]], 19),
  case_below_low_pct = 100 * pnorm(limit(0.975) / sqrt(20)), case_below_high_pct = 100 * pnorm(limit(0.025) / sqrt(20)),
  zero_t = zero$statistic[[1]], zero_p = zero$p.value, zero_ci_low = zero$conf.int[1], zero_cohens_d = mean(people$slope) / sd(people$slope),
  r_r = r$estimate[[1]], r_p = r$p.value, r_ci_low = r$conf.int[1],
  paired_n = ceiling(pwr.t.test(d = 0.4, power = 0.9, type = "paired")$n),
  groups_n = ceiling(pwr.t.test(d = 0.5, power = 0.8)$n),
  unequal_power = pwr.t2n.test(n1 = 19, n2 = 38, d = 0.8)$power, unequal_power_of_one_fewer = pwr.t2n.test(n1 = 18, n2 = 36, d = 0.8)$power,
  correlation_n = ceiling(pwr.r.test(r = 0.3, power = 0.8)$n))
save(data.frame(name = names(values), value = values), "single_values.csv")
