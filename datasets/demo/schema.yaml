# Synthetic and model-labelled: a language model wrote this schema and the posts it describes.
subject: recovery from opioid use disorder with buprenorphine
themes:
  treatment:
    definition: >-
      Medicines and care for opioid use disorder, and how they are started, adjusted or stopped.
    keyphrases:
      - suboxone
      - buprenorphine
      - sublocade
      - subutex
      - taper
      - counseling
      - films
      - refill
      - drug test
      - induction
      - naloxone
      - rehab
      - switching medication
      - generic
      - methadone
      - pain management
      - telehealth
      - zubsolv
      - brixadi
      - clonidine
      - detox
      - dose increase
      - intensive outpatient
      - missed dose
      - tablets
      - dose reduction
      - false positive
      - gabapentin
      - laxatives
      - long-term maintenance
      - naltrexone
      - split dose
  dependency and recovery:
    definition: Substance use, withdrawal, relapse, and the steps and supports of recovery.
    keyphrases:
      - fentanyl
      - withdrawal
      - sobriety milestone
      - cravings
      - relapse
      - heroin
      - overdose
      - oxycodone
      - exercise
      - peer support
      - precipitated withdrawal
      - triggers
      - cold turkey
      - hydrocodone
      - narcotics anonymous
      - post-acute withdrawal
      - sober living
      - sponsor
      - alcohol
      - benzodiazepines
      - kratom
      - methamphetamine
      - smart recovery
      - using dreams
      - xylazine
  medical history:
    definition: Other diagnoses, health events and procedures, and the medicines that go with them.
    keyphrases:
      - surgery
      - chronic pain
      - emergency room
      - pregnancy
      - tooth extraction
      - back injury
      - breastfeeding
      - hepatitis c
      - abscess
      - adderall
      - adhd
      - antidepressants
      - arthritis
      - bipolar disorder
      - c-section
      - dentures
      - diabetes
      - endocarditis
      - liver enzymes
      - low testosterone
      - neonatal withdrawal
      - panic disorder
      - ptsd
      - sedation
      - sleep apnea
  psychophysical effects:
    definition: Symptoms and side effects felt in the body or the mind.
    keyphrases:
      - insomnia
      - anxiety
      - chills
      - restless legs
      - depression
      - drowsiness
      - fatigue
      - injection site lump
      - nausea
      - shame
      - sweating
      - tooth decay
      - body aches
      - brain fog
      - constipation
      - dizziness
      - dry mouth
      - headache
      - loneliness
      - low libido
      - runny nose
      - vomiting
      - bad taste
      - diarrhea
      - emotional numbness
      - grief
      - hair loss
      - irritability
      - itching
      - loss of appetite
      - mood swings
      - mouth sores
      - nightmares
      - stomach pain
      - swelling
      - weight gain
  other:
    definition: >-
      Access to care, money, family, work, the law and other circumstances that affect recovery.
    keyphrases:
      - pharmacy
      - stigma
      - family support
      - cost
      - insurance
      - medicaid
      - child custody
      - incarceration
      - prior authorization
      - waitlist
      - clinic closure
      - drug court
      - employment
      - finding a prescriber
      - medication shortage
      - probation
      - travel
aliases:
  suboxone: [subs, sub, suboxen]
  buprenorphine: [bupe]
  naloxone: [narcan]
  naltrexone: [vivitrol]
  films: [strips]
  taper: [tapering]
  counseling: [counselling]
  drug test: [ua, drug screen, drug tests]
  intensive outpatient: [iop]
  fentanyl: [fent, fetty]
  oxycodone: [oxy, percs, percocet, roxies]
  hydrocodone: [norco, vicodin]
  benzodiazepines: [benzos, benzo]
  methamphetamine: [meth]
  xylazine: [tranq]
  alcohol: [booze]
  withdrawal: [wd, wds, withdrawl, withdrawals]
  precipitated withdrawal: [pwd, precip]
  cold turkey: [ct]
  cravings: [craving]
  narcotics anonymous: [na]
  hepatitis c: [hep c, hcv]
  emergency room: [er]
  restless legs: [rls]
  sweating: [sweats]
  vomiting: [throwing up]
  headache: [headaches]
  tooth decay: [cavities]
  prior authorization: [prior auth]
  incarceration: [jail]
  shame: [ashamed]
  triggers: [trigger]
  laxatives: [laxative]
  low libido: [no sex drive, low sex drive]
