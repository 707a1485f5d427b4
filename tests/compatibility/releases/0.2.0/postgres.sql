--
-- PostgreSQL database dump
--

\restrict frozen

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: adviser_weights; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.adviser_weights (
    model text NOT NULL,
    weight double precision NOT NULL,
    prior_weight double precision NOT NULL,
    measured_on integer NOT NULL
);


--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: aliases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.aliases (
    owner text NOT NULL,
    name text NOT NULL
);


--
-- Name: articles; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.articles (
    owner text NOT NULL,
    pmid text NOT NULL,
    names text NOT NULL,
    title text NOT NULL,
    published text NOT NULL,
    concern boolean NOT NULL,
    licence text NOT NULL,
    "extract" bigint
);


--
-- Name: corpus_counters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.corpus_counters (
    name text NOT NULL,
    value bigint NOT NULL
);


--
-- Name: damage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.damage (
    kind text NOT NULL,
    item text NOT NULL,
    problem text NOT NULL
);


--
-- Name: dead_letter_offsets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dead_letter_offsets (
    source text NOT NULL,
    taken bigint NOT NULL
);


--
-- Name: dead_letters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dead_letters (
    digest text NOT NULL,
    arrived double precision NOT NULL,
    origin text NOT NULL,
    key text NOT NULL,
    reason text NOT NULL,
    message text NOT NULL
);


--
-- Name: extracts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.extracts (
    id bigint NOT NULL,
    owner text NOT NULL,
    digest text NOT NULL,
    examples integer NOT NULL,
    shard text,
    watermark bigint
);


--
-- Name: findings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.findings (
    id bigint NOT NULL,
    "extract" bigint NOT NULL,
    sentence text NOT NULL,
    direction text NOT NULL
);


--
-- Name: findings_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.findings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: findings_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.findings_id_seq OWNED BY public.findings.id;


--
-- Name: live_scores; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.live_scores (
    version text NOT NULL,
    month text NOT NULL,
    watermark bigint NOT NULL,
    trial text NOT NULL,
    confidence double precision NOT NULL,
    hit boolean NOT NULL,
    loss double precision NOT NULL
);


--
-- Name: model_promotions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.model_promotions (
    name text NOT NULL,
    "position" integer NOT NULL,
    version text NOT NULL
);


--
-- Name: model_versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.model_versions (
    version text NOT NULL,
    name text NOT NULL,
    manifest text NOT NULL,
    refusal text NOT NULL
);


--
-- Name: records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.records (
    owner text NOT NULL,
    kind text NOT NULL,
    version integer NOT NULL,
    year integer NOT NULL,
    file integer NOT NULL,
    sequence integer NOT NULL,
    "position" integer NOT NULL,
    state text NOT NULL,
    title text NOT NULL,
    published text NOT NULL,
    concern boolean NOT NULL,
    licence text NOT NULL,
    digest text NOT NULL
);


--
-- Name: registry_queries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.registry_queries (
    query text NOT NULL,
    since text NOT NULL
);


--
-- Name: reports; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reports (
    id bigint NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    version integer NOT NULL,
    watermark bigint,
    names text NOT NULL,
    concern boolean NOT NULL,
    title text NOT NULL,
    background text NOT NULL,
    links text NOT NULL,
    text text NOT NULL,
    results text NOT NULL
);


--
-- Name: result_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.result_entries (
    id bigint NOT NULL,
    report bigint NOT NULL,
    day integer NOT NULL,
    keys text NOT NULL
);


--
-- Name: saved_forecasts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.saved_forecasts (
    id integer NOT NULL,
    digest text NOT NULL,
    saved double precision NOT NULL,
    proposal json NOT NULL,
    study json NOT NULL,
    result text NOT NULL,
    p_lower double precision NOT NULL,
    p_no_difference double precision NOT NULL,
    p_higher double precision NOT NULL,
    model_version text NOT NULL,
    actual text,
    recorded double precision,
    quote json NOT NULL,
    reader_version text NOT NULL
);


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.saved_forecasts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.saved_forecasts_id_seq OWNED BY public.saved_forecasts.id;


--
-- Name: search_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_entries (
    id bigint NOT NULL,
    "extract" bigint NOT NULL,
    published_by integer NOT NULL,
    sentence_terms text NOT NULL,
    title_terms text NOT NULL
);


--
-- Name: search_frequencies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_frequencies (
    term text NOT NULL,
    findings bigint NOT NULL
);


--
-- Name: shards; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.shards (
    key text NOT NULL,
    examples integer NOT NULL
);


--
-- Name: shipments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.shipments (
    id text NOT NULL,
    created double precision NOT NULL,
    waiting text NOT NULL,
    receipt text
);


--
-- Name: source_files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.source_files (
    sequence integer NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    numbered boolean NOT NULL,
    year integer NOT NULL,
    file integer NOT NULL,
    records integer NOT NULL,
    applied_at double precision,
    path text,
    wanted_again boolean DEFAULT false NOT NULL
);


--
-- Name: source_files_sequence_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.source_files_sequence_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: source_files_sequence_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.source_files_sequence_seq OWNED BY public.source_files.sequence;


--
-- Name: training_leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.training_leases (
    name text NOT NULL,
    worker text NOT NULL,
    token text NOT NULL,
    expires double precision NOT NULL
);


--
-- Name: training_runs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.training_runs (
    id integer NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    plan json NOT NULL,
    request text,
    parent text,
    snapshot_id text NOT NULL,
    watermark bigint NOT NULL,
    attempts integer NOT NULL,
    checkpoint text,
    version text,
    macro_f1 double precision,
    reason text NOT NULL,
    started double precision NOT NULL,
    finished double precision,
    figures json DEFAULT '{}'::json NOT NULL
);


--
-- Name: training_runs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.training_runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: training_runs_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.training_runs_id_seq OWNED BY public.training_runs.id;


--
-- Name: trial_links; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.trial_links (
    report bigint NOT NULL,
    study text NOT NULL,
    paper text NOT NULL
);


--
-- Name: unlisted_blobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.unlisted_blobs (
    key text NOT NULL,
    since double precision NOT NULL
);


--
-- Name: unsettled; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.unsettled (
    owner text NOT NULL
);


--
-- Name: findings id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.findings ALTER COLUMN id SET DEFAULT nextval('public.findings_id_seq'::regclass);


--
-- Name: saved_forecasts id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts ALTER COLUMN id SET DEFAULT nextval('public.saved_forecasts_id_seq'::regclass);


--
-- Name: source_files sequence; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files ALTER COLUMN sequence SET DEFAULT nextval('public.source_files_sequence_seq'::regclass);


--
-- Name: training_runs id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_runs ALTER COLUMN id SET DEFAULT nextval('public.training_runs_id_seq'::regclass);


--
-- Data for Name: adviser_weights; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.adviser_weights (model, weight, prior_weight, measured_on) FROM stdin;
invented-model	0.7	0.4	120
\.


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0010
\.


--
-- Data for Name: aliases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.aliases (owner, name) FROM stdin;
pmid:1	pmcid:PMC1
pmid:1	doi:10.5555/one
pmcid:PMC1	pmcid:PMC1
nct:NCT01234567	nct:NCT01234567
\.


--
-- Data for Name: articles; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.articles (owner, pmid, names, title, published, concern, licence, "extract") FROM stdin;
pmid:2	2	pmid:2	Zentamab for Ménière's disease	2011	t		5
pmid:1	1	doi:10.5555/one\npmcid:PMC1\npmid:1	A trial of zentamab	2019-05-02	f	CC BY	6
\.


--
-- Data for Name: corpus_counters; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.corpus_counters (name, value) FROM stdin;
last_report	6
dropped:background	6
last_extract	6
watermark	12
results	3
studies	1
articles	2
examples	3
\.


--
-- Data for Name: damage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.damage (kind, item, problem) FROM stdin;
\.


--
-- Data for Name: dead_letter_offsets; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.dead_letter_offsets (source, taken) FROM stdin;
554c3feb-9adb-47ae-9a68-40b00149ee03:0	1
\.


--
-- Data for Name: dead_letters; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.dead_letters (digest, arrived, origin, key, reason, message) FROM stdin;
78141a5c2a2293c964b756532ba4e169ab3207cd03d9167c4eb3ed6f2ba89f17	1798680081.222244	0:0	stray	invented	//8=
\.


--
-- Data for Name: extracts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.extracts (id, owner, digest, examples, shard, watermark) FROM stdin;
1	pmid:1	2fd9bbac852a7ff49332633c	1	shards/2a2821bd28a24d5a9627dfc5604762e6.parquet	2
2	pmid:2	e2d8601c6090a7c0babae151	1	\N	4
3	pmid:3	86e688b412a5c522baa2c9a8	1	\N	6
4	pmid:4	73b6698c374b215fd1c8c5a6	1	\N	8
5	pmid:2	fd7db42648cde74b4b260f53	1	shards/0aed7f1eea2642b4b953d47ffac0fb87.parquet	9
6	pmcid:PMC1	7112b671de96ba129bfd664c	2	shards/d3252cbd91cf47cf85dc55891f7fa47a.parquet	11
\.


--
-- Data for Name: findings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.findings (id, "extract", sentence, direction) FROM stdin;
1	1	Pain was significantly lower with zentamab than with placebo.	lower
5	5	Nausea was significantly lower with zentamab than with placebo.	lower
6	6	Pain was significantly lower with zentamab than with placebo.	lower
7	6	Pain at rest was significantly lower with zentamab than with placebo.	lower
\.


--
-- Data for Name: live_scores; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.live_scores (version, month, watermark, trial, confidence, hit, loss) FROM stdin;
20260101-c891ea1d	2026-01	1	pmid:1	0.6	t	0.5
\.


--
-- Data for Name: model_promotions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.model_promotions (name, "position", version) FROM stdin;
default	0	20260101-c891ea1d
\.


--
-- Data for Name: model_versions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.model_versions (version, name, manifest, refusal) FROM stdin;
20260101-c891ea1d	default	{"format":2,"kind":"forecaster","version":"20260101-c891ea1d","created":"2026-01-01T00:00:00Z","files":{"model.onnx":"8c92cd1f2cba6843f01db5c8c541224412e06d5dd4c00a31f062b42f6b37291c","tokenizer.json":"f913b11642636e73b4647c807e5720d31b2464dbaf4c0bc72d549c9ee90bd85d"},"outputs":4,"labels":["lower","no_difference","higher"],"settings":{"lengths":{"context":64,"field":40,"sentence":64},"special_tokens":{"start":2,"separator":3,"mask":4,"padding":0},"prior":{"real":{"one":0.8,"network difference":0.5,"words difference":0.7},"higher":{"network direction":0.5,"words direction":0.7},"magnitude":{"one":1.1},"wrong_way":{},"order":{"network order":0.5,"words order":1},"log_size":{"words size":1},"effect_spread":0.6,"size_spread":0.6},"pooling":{"exact":1.5,"treatment":3,"dose":1,"comparator":2,"outcome":3,"population":1,"abstract":0.5,"learnt":1.5,"crowding":0.3,"spread":0.04,"relative_spread":0.3,"loose_spread":0.3,"registry_inflation":0.0,"abstract_inflation":0.2,"outliers":0.02},"hit_rates":null,"learnt_until":"","calibration":null},"recipe":{},"snapshot_id":"none","parent":null,"scores":{"macro_f1":0.5}}	
\.


--
-- Data for Name: records; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.records (owner, kind, version, year, file, sequence, "position", state, title, published, concern, licence, digest) FROM stdin;
pmid:1	feed	1	26	1	1	0	published	A trial of zentamab	2019-05-02	f		2fd9bbac852a7ff49332633c
pmid:2	feed	1	26	2	2	0	published	Zentamab for Ménière's disease	2011	t		fd7db42648cde74b4b260f53
pmid:3	feed	1	26	2	2	1	retracted			f		
pmid:4	feed	1	26	2	2	2147483647	deleted			f		
pmcid:PMC1	full_text	1	26	2	3	0	published	A trial of zentamab		f	CC BY	7112b671de96ba129bfd664c
nct:NCT01234567	study	1	20150601	0	4	0	published			f		
\.


--
-- Data for Name: registry_queries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.registry_queries (query, since) FROM stdin;
zentamab	2026-01-01
\.


--
-- Data for Name: reports; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reports (id, owner, kind, version, watermark, names, concern, title, background, links, text, results) FROM stdin;
1	pmid:1	feed	1	1	doi:10.5555/one\npmcid:PMC1\npmid:1	f	A trial of zentamab	A trial of zentamab We randomised adults with gout.		e65b415f3139101ef3514f35	{"intervention":"zentamab","comparator":"placebo","outcome":"Pain","direction":"lower","source":"abstract","computed":false,"published":"2019-05-02","pmid":"1","sentence":"Pain was significantly lower with zentamab than with placebo."}
2	pmid:2	feed	1	3	pmid:2	t	Zentamab for Ménière's disease	Zentamab for Ménière's disease We randomised adults with gout.		8b34fbf2bd5f9b2c43a3d089	{"intervention":"zentamab","comparator":"placebo","outcome":"Nausea","direction":"lower","source":"abstract","population":"M\\u00e9ni\\u00e8re's disease","computed":false,"published":"2011","pmid":"2","sentence":"Nausea was significantly lower with zentamab than with placebo."}
3	pmid:3	feed	1	5		f					
4	pmid:4	feed	1	7		f					
5	pmcid:PMC1	full_text	1	\N		f	A trial of zentamab	A trial of zentamab We randomised adults with gout.		e65b415f3139101ef3514f35	{"intervention":"zentamab","comparator":"placebo","outcome":"Pain","direction":"lower","source":"abstract","computed":false,"sentence":"Pain was significantly lower with zentamab than with placebo."}
6	nct:NCT01234567	study	1	12	nct:NCT01234567	f	Relief of Knee Pain in Winter	Relief of Knee Pain in Winter. We test aspirin			{"intervention":"Zentamab","comparator":"Placebo","outcome":"Pain","direction":"lower","source":"registry","population":"Knee Osteoarthritis","outcome_kind":"primary","phase":"2/3","sample_size":200,"measure":"mean difference","estimate":-1.0,"ci_lower":-1.558,"ci_upper":-0.4422,"p_value":0.0005067,"z":-3.4771932388714606,"computed":true,"published":"2015-06-01","nct_id":"NCT01234567","sentence":"Pain was lower with Zentamab than with Placebo (4 against 5 points; mean difference -1, 95% CI -1.558 to -0.4422; p = 0.000507, computed from the arms' numbers)."}
\.


--
-- Data for Name: result_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.result_entries (id, report, day, keys) FROM stdin;
64	1	20190502	k mpain opain tzentamab
128	2	20111231	k mnausea onausea pmenier tzentamab
384	6	20150601	k mpain opain pknee posteoarthritis tzentamab
\.


--
-- Data for Name: saved_forecasts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.saved_forecasts (id, digest, saved, proposal, study, result, p_lower, p_no_difference, p_higher, model_version, actual, recorded, quote, reader_version) FROM stdin;
1	045f96a0c52b7c33103a3d7e23ff20d516142aa47814fba27c07ec81602543df	1798680080.561204	{"intervention": "zentamab", "comparator": "placebo", "outcome": "pain", "population": "", "background": ""}	"NCT00000001"	lower	0.7146483492967013	0.27454835189772664	0.010803298805572131	20260101-c891ea1d	lower	1798680080.5727854	""	
2	9cba227856be5c4f56414107866c86f50ef47c376de01a6b82da7251c1e38e84	1798680080.5824313	{"intervention": "zentamab", "comparator": "placebo", "outcome": "pain", "population": "", "background": "", "sample_size": 300, "phase": "3", "owner": "funder", "filing": {"reference": "A-17", "columns": {"Panel": "Joints"}}}	""	lower	0.7146483492967013	0.27454835189772664	0.010803298805572131	20260101-c891ea1d	lower	1798680080.5901468	"Pain was lower."	20260101-00000000
\.


--
-- Data for Name: search_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_entries (id, "extract", published_by, sentence_terms, title_terms) FROM stdin;
5	5	20111231	nausea signific lower zentamab placebo	menier s diseas
6	6	20190502	pain signific lower zentamab placebo	trial
7	6	20190502	pain rest signific lower zentamab placebo	trial
\.


--
-- Data for Name: search_frequencies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_frequencies (term, findings) FROM stdin;
diseas	1
menier	1
s	1
cough	0
fever	0
itch	0
nausea	1
	3
lower	3
pain	2
placebo	3
rest	1
signific	3
trial	2
zentamab	3
\.


--
-- Data for Name: shards; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.shards (key, examples) FROM stdin;
shards/2a2821bd28a24d5a9627dfc5604762e6.parquet	4
shards/0aed7f1eea2642b4b953d47ffac0fb87.parquet	1
shards/d3252cbd91cf47cf85dc55891f7fa47a.parquet	2
\.


--
-- Data for Name: shipments; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.shipments (id, created, waiting, receipt) FROM stdin;
\.


--
-- Data for Name: source_files; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.source_files (sequence, name, digest, numbered, year, file, records, applied_at, path, wanted_again) FROM stdin;
1	file (26, 1)	c93a10ee53a8edc44a2107323d72567bb8f7b9a990e44007921fc3f662e2080c	t	26	1	4	1798680079.9848504	\N	f
2	file (26, 2)	ea34e9369e3f97b7ddc4dca353439dba1f34077093d447961e01be43ce6d255a	t	26	2	3	1798680080.0705466	\N	f
3	file None	d67bd356040f56d03e97ff3208e9ae7f1eb6c2a9f3b1ad7271c3505efd4ab5ca	f	26	2	1	1798680080.145031	\N	f
4	file None	715549d7a1c4dfb197698ff4499e35fa49cd75dadbe34b41d4d41ada99fb593e	f	26	2	1	1798680080.184567	\N	f
\.


--
-- Data for Name: training_leases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.training_leases (name, worker, token, expires) FROM stdin;
\.


--
-- Data for Name: training_runs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.training_runs (id, name, state, plan, request, parent, snapshot_id, watermark, attempts, checkpoint, version, macro_f1, reason, started, finished, figures) FROM stdin;
1	default	promoted	{}	\N	\N	20261231T012120-52df38cf	12	0	\N	20260101-c891ea1d	0.5	no worse than the live version	1798680080.465145	1798680080.502535	{}
\.


--
-- Data for Name: trial_links; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.trial_links (report, study, paper) FROM stdin;
\.


--
-- Data for Name: unlisted_blobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.unlisted_blobs (key, since) FROM stdin;
\.


--
-- Data for Name: unsettled; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.unsettled (owner) FROM stdin;
\.


--
-- Name: findings_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.findings_id_seq', 7, true);


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.saved_forecasts_id_seq', 2, true);


--
-- Name: source_files_sequence_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.source_files_sequence_seq', 4, true);


--
-- Name: training_runs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.training_runs_id_seq', 1, true);


--
-- Name: adviser_weights adviser_weights_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.adviser_weights
    ADD CONSTRAINT adviser_weights_pkey PRIMARY KEY (model);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: aliases aliases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (owner, name);


--
-- Name: articles articles_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.articles
    ADD CONSTRAINT articles_pkey PRIMARY KEY (owner);


--
-- Name: corpus_counters corpus_counters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.corpus_counters
    ADD CONSTRAINT corpus_counters_pkey PRIMARY KEY (name);


--
-- Name: damage damage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.damage
    ADD CONSTRAINT damage_pkey PRIMARY KEY (kind, item);


--
-- Name: dead_letter_offsets dead_letter_offsets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dead_letter_offsets
    ADD CONSTRAINT dead_letter_offsets_pkey PRIMARY KEY (source);


--
-- Name: dead_letters dead_letters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (digest);


--
-- Name: extracts extracts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.extracts
    ADD CONSTRAINT extracts_pkey PRIMARY KEY (id);


--
-- Name: findings findings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (id);


--
-- Name: live_scores live_scores_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.live_scores
    ADD CONSTRAINT live_scores_pkey PRIMARY KEY (trial);


--
-- Name: model_promotions model_promotions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_promotions
    ADD CONSTRAINT model_promotions_pkey PRIMARY KEY (name, "position");


--
-- Name: model_versions model_versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_versions
    ADD CONSTRAINT model_versions_pkey PRIMARY KEY (version);


--
-- Name: records records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (owner, kind, version);


--
-- Name: registry_queries registry_queries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.registry_queries
    ADD CONSTRAINT registry_queries_pkey PRIMARY KEY (query);


--
-- Name: reports reports_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reports
    ADD CONSTRAINT reports_pkey PRIMARY KEY (id);


--
-- Name: result_entries result_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.result_entries
    ADD CONSTRAINT result_entries_pkey PRIMARY KEY (id);


--
-- Name: saved_forecasts saved_forecasts_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts
    ADD CONSTRAINT saved_forecasts_digest_key UNIQUE (digest);


--
-- Name: saved_forecasts saved_forecasts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts
    ADD CONSTRAINT saved_forecasts_pkey PRIMARY KEY (id);


--
-- Name: search_entries search_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (id);


--
-- Name: search_frequencies search_frequencies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_frequencies
    ADD CONSTRAINT search_frequencies_pkey PRIMARY KEY (term);


--
-- Name: shards shards_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (key);


--
-- Name: shipments shipments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shipments
    ADD CONSTRAINT shipments_pkey PRIMARY KEY (id);


--
-- Name: source_files source_files_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files
    ADD CONSTRAINT source_files_digest_key UNIQUE (digest);


--
-- Name: source_files source_files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files
    ADD CONSTRAINT source_files_pkey PRIMARY KEY (sequence);


--
-- Name: training_leases training_leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_leases
    ADD CONSTRAINT training_leases_pkey PRIMARY KEY (name);


--
-- Name: training_runs training_runs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_runs
    ADD CONSTRAINT training_runs_pkey PRIMARY KEY (id);


--
-- Name: trial_links trial_links_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.trial_links
    ADD CONSTRAINT trial_links_pkey PRIMARY KEY (report, study, paper);


--
-- Name: unlisted_blobs unlisted_blobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.unlisted_blobs
    ADD CONSTRAINT unlisted_blobs_pkey PRIMARY KEY (key);


--
-- Name: unsettled unsettled_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.unsettled
    ADD CONSTRAINT unsettled_pkey PRIMARY KEY (owner);


--
-- Name: aliases_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX aliases_by_name ON public.aliases USING btree (name);


--
-- Name: articles_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX articles_by_extract ON public.articles USING btree ("extract");


--
-- Name: extracts_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_owner ON public.extracts USING btree (owner);


--
-- Name: extracts_by_shard; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_shard ON public.extracts USING btree (shard);


--
-- Name: extracts_by_watermark; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_watermark ON public.extracts USING btree (watermark);


--
-- Name: findings_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX findings_by_extract ON public.findings USING btree ("extract");


--
-- Name: live_scores_by_watermark; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX live_scores_by_watermark ON public.live_scores USING btree (watermark);


--
-- Name: reports_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reports_by_owner ON public.reports USING btree (owner);


--
-- Name: reports_by_watermark; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reports_by_watermark ON public.reports USING btree (watermark);


--
-- Name: result_entries_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX result_entries_by_key ON public.result_entries USING gin (array_to_tsvector(string_to_array(keys, ' '::text))) WITH (gin_pending_list_limit='512');


--
-- Name: result_entries_by_report; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX result_entries_by_report ON public.result_entries USING btree (report);


--
-- Name: search_entries_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_entries_by_extract ON public.search_entries USING btree ("extract");


--
-- Name: search_entries_by_term; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_entries_by_term ON public.search_entries USING gin (array_to_tsvector(array_remove(string_to_array(((sentence_terms || ' '::text) || title_terms), ' '::text), ''::text))) WITH (gin_pending_list_limit='512');


--
-- Name: source_files_by_number; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX source_files_by_number ON public.source_files USING btree (year, file);


--
-- Name: trial_links_by_paper; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX trial_links_by_paper ON public.trial_links USING btree (paper);


--
-- Name: trial_links_by_study; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX trial_links_by_study ON public.trial_links USING btree (study);


--
-- Name: model_promotions model_promotions_version_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_promotions
    ADD CONSTRAINT model_promotions_version_fkey FOREIGN KEY (version) REFERENCES public.model_versions(version);


--
-- PostgreSQL database dump complete
--

\unrestrict frozen

